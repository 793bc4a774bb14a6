import type { Controls, CrowdState, State } from "./types";

export type Connection = "open" | "lost" | "closed";

export interface StreamListener {
  onState(state: State): void;
  onCrowd(crowd: CrowdState): void;
  onConnection(connection: Connection): void;
}

const NO_SUCH_VIEW = 4404;
const RETRY_MILLISECONDS = 1000;

/** A view's WebSocket, which reconnects for as long as the view exists. */
export class Stream {
  private socket: WebSocket;
  private retry = 0;

  constructor(
    private readonly url: URL,
    private readonly listener: StreamListener,
  ) {
    this.socket = this.connect();
  }

  send(controls: Controls): void {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(controls));
  }

  dispose(): void {
    clearTimeout(this.retry);
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
  }

  private connect(): WebSocket {
    const socket = new WebSocket(this.url.href.replace(/^http/, "ws"));
    socket.onopen = () => this.listener.onConnection("open");
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      // The only problems are controls that were on their way when the vehicle changed.
      if (message.status) this.listener.onState(message);
      else if (message.crowd) this.listener.onCrowd(message.crowd);
    };
    socket.onclose = ({ code }) => {
      this.listener.onConnection(code === NO_SUCH_VIEW ? "closed" : "lost");
      if (code === NO_SUCH_VIEW) return;
      this.retry = setTimeout(() => {
        this.socket = this.connect();
      }, RETRY_MILLISECONDS);
    };
    return socket;
  }
}
