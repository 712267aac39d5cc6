/** Runs a job once requests have paused, and never twice at once, so the last answer is newest. */
export class Refresher {
  private timer: NodeJS.Timeout | undefined;
  private turn = Promise.resolve();
  private isQueued = false;

  constructor(
    private readonly pauseMs: number,
    private readonly job: () => Promise<void>,
  ) {}

  readonly request = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.queue(), this.pauseMs);
  };

  dispose(): void {
    clearTimeout(this.timer);
  }

  private queue(): void {
    if (this.isQueued) return;
    this.isQueued = true;
    this.turn = this.turn
      .then(() => {
        this.isQueued = false;
        return this.job();
      })
      .catch(console.error);
  }
}
