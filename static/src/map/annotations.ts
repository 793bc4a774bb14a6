import type { Marker, Settings } from "../api";
import { CockpitCamera } from "../cameras/cockpit";
import type { Picture } from "../picture";
import type { Stage } from "../render/stage";
import type { Service } from "../service/service";
import type { Position } from "../service/types";
import { Labels } from "./labels";
import { MarkerLayer } from "./markers";
import { Minimap } from "./minimap";
import { Screen } from "./screen";

export interface AnnotationsListener {
  onMarker(marker: Marker): void;
  onMapClick(position: Position): void;
}

/** What tells where things are: the names, a host's markers and the minimap. None of it is drawn by WebGL. */
export class Annotations {
  readonly screen: Screen;
  readonly labels: Labels;
  readonly markers: MarkerLayer;
  readonly minimap: Minimap;
  private hasLabels = true;

  constructor(
    stage: Stage,
    service: Service,
    private readonly picture: Picture,
    hasSea: boolean,
    listener: AnnotationsListener,
  ) {
    const { tileset } = picture.scenery;
    this.screen = new Screen(stage);
    this.labels = new Labels(service, tileset, this.screen);
    this.markers = new MarkerLayer(tileset, this.screen, listener.onMarker);
    this.minimap = new Minimap(tileset, this.markers, hasSea, listener.onMapClick);
  }

  get isComplete(): boolean {
    return !(
      this.labels.isPending ||
      this.markers.isPending ||
      (this.minimap.panel.isConnected && this.minimap.isPending)
    );
  }

  showSettings({ labels, units }: Settings): void {
    this.hasLabels = labels;
    this.labels.setUnits(units);
    this.minimap.units = units;
  }

  update(elapsed: number): void {
    const { picture, minimap } = this;
    this.screen.update();
    // They would lie over the dashboard, the pillars and the second feed.
    const isCovered = picture.camera instanceof CockpitCamera || picture.type?.arcade;
    this.labels.update(elapsed, this.hasLabels && !isCovered);
    this.markers.update(elapsed);
    if (minimap.panel.isConnected)
      minimap.update(elapsed, picture.shot, picture.state.status, this.screen.isAtRest);
  }

  dispose(): void {
    this.labels.dispose();
  }
}
