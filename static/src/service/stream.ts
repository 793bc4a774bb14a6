import type { Connection } from "../api/view";
import { CompactReader } from "./compact";
import type { Controls, CrowdChanges, CrowdState, RaceStatus, Roster, State } from "./types";

export interface StreamListener {
  onState(state: State): void;
  onCrowd(crowd: CrowdState): void;
  onWorld(roster: Roster): void;
  onRace(race: RaceStatus | null): void;
  onConnection(connection: Connection): void;
}

const NO_SUCH_VIEW = 4404;
const BEAT_MILLISECONDS = 1000;
// A link that says nothing for this many beats is dead. They are counted, so a page that was frozen waits anew.
const MOST_SILENT_BEATS = 6;
const TIMED_TRIPS = 8;

/** A view's WebSocket, which reconnects for as long as the view exists. */
export class Stream {
  /** In seconds. It is the least of the last few, since a busy page reads a reply late. */
  roundTrip = 0;
  private socket: WebSocket | undefined;
  private connection: Connection | undefined;
  private readonly timer = setInterval(() => this.beat(), BEAT_MILLISECONDS);
  private trips: number[] = [];
  private pingedAt: number | undefined;
  private silentBeats = 0;

  constructor(
    private readonly url: URL,
    private readonly listener: StreamListener,
  ) {
    this.connect();
  }

  send(controls: Controls): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(controls));
  }

  /** An open socket keeps a page out of the back/forward cache. The next beat connects again. */
  suspend(): void {
    this.drop();
    this.connection = undefined;
  }

  dispose(): void {
    clearInterval(this.timer);
    this.drop();
  }

  private connect(): void {
    const [url, reader] = [new URL(this.url), new CompactReader()];
    url.searchParams.set("format", "compact");
    this.socket = new WebSocket(url.href.replace(/^http/, "ws"));
    this.socket.binaryType = "arraybuffer";
    this.silentBeats = 0;
    this.socket.onmessage = ({ data }) => this.decode(data, reader);
    this.socket.onclose = ({ code }) => {
      if (code === NO_SUCH_VIEW) this.dispose();
      else this.drop();
      this.report(code === NO_SUCH_VIEW ? "closed" : "lost");
    };
  }

  private decode(data: string | ArrayBuffer, reader: CompactReader): void {
    if (typeof data === "string") {
      const message: Partial<State> & { changes?: CrowdChanges } = JSON.parse(data);
      if (message.status) reader.noteState(data);
      if (message.changes) reader.noteChanges(message.changes);
      this.read(message);
      return;
    }
    const { state, crowd } = reader.read(data);
    if (state) this.read(state);
    if (crowd && this.socket) this.read({ crowd });
  }

  /** The only problems are controls that were on their way when the vehicle changed, so they are not read. */
  private read(
    message: Partial<State> & { crowd?: CrowdState; world?: Roster; race?: RaceStatus | null; pong?: true },
  ): void {
    this.silentBeats = 0;
    if (message.status) this.listener.onState(message as State);
    else if (message.crowd) this.listener.onCrowd(message.crowd);
    else if (message.world) this.listener.onWorld(message.world);
    else if (message.race !== undefined) this.listener.onRace(message.race);
    else if (message.pong && this.pingedAt !== undefined) {
      this.trips = [...this.trips, (performance.now() - this.pingedAt) / 1000].slice(-TIMED_TRIPS);
      [this.roundTrip, this.pingedAt] = [Math.min(...this.trips), undefined];
    }
    // A listener may have disposed of the view.
    if (this.socket && message.status) this.report("open");
  }

  private beat(): void {
    if (!this.socket) this.connect();
    else if (++this.silentBeats > MOST_SILENT_BEATS) {
      this.drop();
      this.report("lost");
    } else if (this.socket.readyState === WebSocket.OPEN && this.pingedAt === undefined) {
      this.pingedAt = performance.now();
      this.socket.send("ping");
    }
  }

  private drop(): void {
    if (this.socket) Object.assign(this.socket, { onmessage: null, onclose: null }).close();
    this.socket = this.pingedAt = undefined;
  }

  private report(connection: Connection): void {
    if (connection === this.connection) return;
    this.connection = connection;
    this.listener.onConnection(connection);
  }
}
