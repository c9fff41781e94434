import { stripVTControlCharacters } from "node:util";

// What a listing picks up on its way from a command to a file: the shell, the terminal, ssh and Hadoop's log.

const anyOf = (...patterns: RegExp[]): RegExp =>
  new RegExp(`^(?:${patterns.map(({ source }) => source).join("|")})`);

/** Lines of level ERROR are not among these, since they may be why rows are missing. */
const LOG_LINE = anyOf(
  /\[?\d{2,4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d\S* +(?:\[[^\]]*\] +)?\[?(?:TRACE|DEBUG|INFO|NOTICE|WARN)/,
  /(?:\d+ )?(?:\[[^\]]*\] +)?\[?(?:DEBUG|INFO|WARN|WARNING)[\]: ]/,
  /[A-Z][a-z]{2} \d\d?, \d{4} \d\d?:\d\d:\d\d [AP]M /,
  /SLF4J[:(]|log4j:|DEPRECATED:|Instead use |Picked up \w+:|(?:OpenJDK|Java HotSpot).* warning/,
);
/** An exception under a log line was logged with it, and the command went on. */
const EXCEPTION = /^(?:Caused by: )?[\w.$]*(?:Exception|Error)\b/;
const STACK_FRAME = /^(?:at \S+\(|\.\.\. \d+ more)|^, while invoking /;
const PROMPT_OR_COMMENT = anyOf(
  /#|\/\/ |```|\+ /,
  /(?:\(\S+\) )?(?:(?:[\w~-]\S*)? ?[$#%>]|\[[^\]"]*\] ?[$#]|PS [^>]*>)(?: |$)/,
);
const SESSION_LINE = anyOf(
  /Script (?:started|done)[ ,]|(?:exit|logout)\s*$|Last login: |(?:Shared c|C)onnection to \S+ closed\.\s*$/,
  /Warning: Permanently added |Pseudo-terminal will not |\S+'s password:|Password for \S+:/,
  // klist
  /Ticket cache: |Default principal: |Valid starting |[\d/.-]+ [\d:]+ +[\d/.-]+ [\d:]+ +\S+@|renew until /,
  // time, as bash, GNU and zsh print it
  /(?:real|user|sys)\s+\d[\dm.,]*s?\s*$|[\d.]+user [\d.]+system |\d+inputs\+\d+outputs |.{1,500} \d+% cpu [\d.:]+ total$/,
);

/** Tells noise from other lines. It must be shown them in order. */
export class NoiseFilter {
  private lastLogLine = -1;

  /** `number` is the line's place in its file. */
  isNoise(line: string, number: number): boolean {
    const text = line.includes("\x1b") ? stripVTControlCharacters(line) : line;
    if (
      LOG_LINE.test(text) ||
      STACK_FRAME.test(text) ||
      (number === this.lastLogLine + 1 && EXCEPTION.test(text))
    ) {
      this.lastLogLine = number;
      return true;
    }
    return text.trim() === "" || PROMPT_OR_COMMENT.test(text) || SESSION_LINE.test(text);
  }
}

// eslint-disable-next-line no-control-regex
const LEADING_MARKS = /^(?:\s|\x1b\[[\d;?]*[A-Za-z]|\x1b\][^\x07]*\x07|\x1b[=>])+/;

/** Drops an indent, what a shell sends its terminal before a command's output, and the byte-order mark of each joined file. */
export function withoutLeadingMarks(line: string): string {
  const first = line.charCodeAt(0);
  return first > 0x20 && first < 0x7f ? line : line.replace(LEADING_MARKS, "");
}
