import type { Marker, Settings } from "../api/view";
import { CockpitCamera } from "../cameras/cockpit";
import type { Stage } from "../render/stage";
import type { SceneView } from "../scene/scene-view";
import type { Service } from "../service/service";
import type { Position } from "../service/types";
import { Labels } from "./labels";
import { MarkerLayer } from "./markers";
import { Minimap } from "./minimap";
import { Viewport } from "./viewport";

export interface AnnotationsListener {
  onMarker(marker: Marker): void;
  onMapClick(position: Position, click: MouseEvent): void;
}

/** What tells where things are: the names, a host's markers and the minimap. None of it is drawn by WebGL. */
export class Annotations {
  readonly viewport: Viewport;
  readonly labels: Labels;
  readonly markers: MarkerLayer;
  readonly minimap: Minimap;
  private hasLabels = true;

  constructor(
    stage: Stage,
    service: Service,
    private readonly scene: SceneView,
    hasSea: boolean,
    listener: AnnotationsListener,
  ) {
    const { tileset } = scene.scenery;
    this.viewport = new Viewport(stage);
    this.labels = new Labels(service, tileset, this.viewport);
    this.markers = new MarkerLayer(tileset, this.viewport, listener.onMarker);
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
    const { scene, minimap } = this;
    this.viewport.update();
    // They would lie over the dashboard, the pillars and the second feed.
    const isCovered = scene.camera instanceof CockpitCamera || scene.type?.arcade;
    this.labels.update(elapsed, this.hasLabels && !isCovered);
    this.markers.update(elapsed);
    if (minimap.panel.isConnected)
      minimap.update(elapsed, scene.orbitPose, scene.state.status, this.viewport.isAtRest);
  }

  dispose(): void {
    this.labels.dispose();
  }
}
