import { formatBytes, formatCount, plural } from "../../support/format.js";
import type { Analysis } from "../analysis.js";
import { TINY_TASK_BYTES } from "../cures.js";
import { hotHosts, type HostLoad, type Locality } from "../locality.js";
import { SizeHistogram } from "../summary.js";
import { markup, share, type Markup } from "./markup.js";

const MAX_SIZE_ROWS = 14;
const NAMED_HOSTS = 8;
const MAX_COLUMNS = 250;

interface Bar {
  readonly label: string;
  readonly value: number;
  readonly text: string;
  readonly alert: boolean;
}

function bars(rows: readonly Bar[]): Markup {
  const longest = Math.max(...rows.map(({ value }) => value));
  return markup`<table class="bars">${rows.map(
    ({ label, value, text, alert }) => markup`
<tr><th scope="row">${label}</th><td><div class="bar ${alert && "alert"}" style="width:${share(value, longest)}"></div></td><td>${text}</td></tr>`,
  )}</table>`;
}

export function sizeChart({ plan, rows: known }: Analysis): Markup {
  if (plan.count === 0) return markup`<p class="note">There are no splits.</p>`;
  const rows = (known?.sizes ?? SizeHistogram.of(plan))
    .buckets(MAX_SIZE_ROWS)
    .map(({ low, high, splits }) => ({
      label: high === 1 ? "empty" : `${formatBytes(low)} to < ${formatBytes(high)}`,
      value: splits,
      text: formatCount(splits),
      alert: high <= TINY_TASK_BYTES,
    }));
  return markup`<p class="note">Tasks by the bytes that they read${known !== undefined && ", in whole row groups or stripes where those are known"}.${rows.some(({ alert }) => alert) && " Orange: too small to be worth starting."}</p>${bars(rows)}`;
}

export function hostChart(locality: Locality): Markup {
  if (!locality.real || locality.hosts.length === 0) {
    return markup`<p class="note">No real locality: no split names a host other than localhost.</p>`;
  }
  const { hosts } = locality;
  const hot = new Set(hotHosts(locality));
  const rows = hosts.slice(0, NAMED_HOSTS).map((load) => ({
    label: load.host,
    value: load.bytes,
    text: formatBytes(load.bytes),
    alert: hot.has(load),
  }));
  return markup`<p class="note">Each split is shared among the hosts that it names.${hot.size > 0 && " Orange: hot."}</p>
${bars(rows)}${hosts.length > NAMED_HOSTS && skyline(hosts, hot)}`;
}

/** Every host from heaviest to lightest; with too many to draw, evenly spaced ones. */
function skyline(hosts: readonly HostLoad[], hot: ReadonlySet<HostLoad>): Markup {
  const count = Math.min(hosts.length, MAX_COLUMNS);
  const tallest = hosts[0].bytes;
  const columns = Array.from({ length: count }, (_, column) => {
    const load = hosts[Math.round((column * (hosts.length - 1)) / (count - 1))];
    return markup`<rect class="${hot.has(load) && "alert"}" x="${share(column, count)}" width="${share(0.85, count)}" y="${share(tallest - load.bytes, tallest)}" height="${share(load.bytes, tallest)}"><title>${load.host}: ${formatBytes(load.bytes)}</title></rect>`;
  });
  const caption =
    `All ${plural(hosts.length, "host")}, heaviest first: median ${formatBytes(hosts[hosts.length >> 1].bytes)}, ` +
    `lightest ${formatBytes(hosts[hosts.length - 1].bytes)}`;
  return markup`<svg class="skyline" role="img" aria-label="${caption}">${columns}</svg><p class="note">${caption}</p>`;
}
