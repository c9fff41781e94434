import { setImmediate } from "node:timers/promises";

/**
 * Carries chunks from a producer that reuses its buffer to a consumer that takes its time, through a few
 * recycled copies. The two then work at once, and nothing is allocated for each chunk.
 */
export class Relay implements AsyncIterable<Uint8Array> {
  private readonly queue: Uint8Array[] = [];
  private readonly spare: ArrayBuffer[] = [];
  private filling = new Uint8Array(0);
  private filled = 0;
  private ended = false;
  private wakeConsumer?: () => void;
  private wakeProducer?: () => void;

  /** Copies the bytes at once. Await `ready` before sending more. */
  send(bytes: Uint8Array): void {
    if (this.filled + bytes.length > this.filling.length) {
      this.flush();
      const buffer = bytes.length > BATCH_BYTES ? undefined : this.spare.pop();
      this.filling = new Uint8Array(buffer ?? new ArrayBuffer(Math.max(bytes.length, BATCH_BYTES)));
    }
    this.filling.set(bytes, this.filled);
    this.filled += bytes.length;
  }

  async ready(): Promise<void> {
    // A consumer that has finished a write hears of it only when the event loop turns.
    if (this.queue.length > 0) await setImmediate();
    while (this.queue.length >= QUEUED_BATCHES && !this.ended) {
      await new Promise<void>((resolve) => (this.wakeProducer = resolve));
    }
  }

  /** Called by either side: the consumer gets what was sent, and the producer waits no more. */
  end(): void {
    this.flush();
    this.ended = true;
    this.wakeConsumer?.();
    this.wakeProducer?.();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    while (this.queue.length > 0 || !this.ended) {
      const batch = this.queue.shift();
      if (batch === undefined) await new Promise<void>((resolve) => (this.wakeConsumer = resolve));
      else {
        this.wakeProducer?.();
        yield batch;
        this.spare.push(batch.buffer as ArrayBuffer);
      }
    }
  }

  private flush(): void {
    if (this.filled > 0) this.queue.push(this.filling.subarray(0, this.filled));
    this.filled = 0;
    this.wakeConsumer?.();
  }
}

const BATCH_BYTES = 2 * 2 ** 20;
const QUEUED_BATCHES = 2;
