// What makes a file small, and a compaction worth its price.

/** The size of file that a compaction aims at, unless the user chooses. */
export const USUAL_FILE_BYTES = 128 * 2 ** 20;
/** A directory with fewer files is no crowd, however small they are. */
export const CROWD = 8;
/** Setting up any compaction is taken to cost as much as rewriting this many bytes. */
const SETUP_BYTES = 2 ** 30;

/** Files of this size or more are large enough, and are left alone. */
export function smallBelow(fileBytes: number): number {
  return Math.ceil(fileBytes / 4);
}

/** What a compaction saves for its price. The highest goes first. */
export function merit(tasksSaved: number, bytesToRewrite: number): number {
  return Math.max(0, tasksSaved) / (SETUP_BYTES + bytesToRewrite);
}

/** Finds who has the most small files among some files or, if none is small, the most files. */
export class OwnerVote {
  private readonly votes: Float64Array;
  private readonly voters: number[] = [];

  constructor(private readonly owners: readonly string[]) {
    this.votes = new Float64Array(owners.length);
  }

  add(owner: number, isSmall: boolean): void {
    if (this.votes[owner] === 0) this.voters.push(owner);
    this.votes[owner] += isSmall ? 1 : 2 ** -32;
  }

  /** Null if the listing does not tell. The next file begins a new vote. */
  close(): string | null {
    const { votes, voters, owners } = this;
    let winner = 0;
    // The first owner stands for an unknown one, and so wins only alone.
    for (const owner of voters)
      if (owner > 0 && (winner === 0 || votes[owner] > votes[winner])) winner = owner;
    for (const owner of voters.splice(0)) votes[owner] = 0;
    return owners[winner] || null;
  }
}
