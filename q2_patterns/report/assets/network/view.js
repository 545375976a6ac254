// Maps a network's places to its picture, and lets the reader pan and zoom that.
// Nodes and names keep their size when it is zoomed.

const ZOOM_STEP = 1.4;
const LARGEST_FITTED_SCALE = 300;

class NetworkView {
  constructor(net, onChange) {
    Object.assign(this, { net, onChange });
  }

  at = ([across, down]) => [this.x + this.scaleX * across, this.y + this.scaleY * down];

  // Shows a whole ring in the middle of a picture of this size.
  fitRing({ radius }, { width, height }) {
    Object.assign(this, { scaleX: radius, scaleY: radius, x: width / 2, y: height / 2, middle: { x: width / 2, y: height / 2 } });
  }

  // Shows `nodes` in a picture of this size.
  fit(nodes, { width, height }) {
    const [xs, ys] = [0, 1].map((axis) => nodes.map((node) => this.net.places[node][axis]));
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const [padX, padY] = [Math.min(90, width / 8), 40];
    const largest = LARGEST_FITTED_SCALE * (nodes.length < this.net.names.length ? 4 : 1);
    this.scaleY = Math.min((height - 2 * padY) / (bottom - top || 1), largest);
    this.scaleX = Math.min((width - 2 * padX) / (right - left || 1), largest);
    [this.x, this.y] = [(width - this.scaleX * (left + right)) / 2, (height - this.scaleY * (top + bottom)) / 2];
    this.middle = { x: width / 2, y: height / 2 };
  }

  zoom(factor, { x, y } = this.middle) {
    [this.scaleX, this.scaleY] = [this.scaleX * factor, this.scaleY * factor];
    [this.x, this.y] = [x + (this.x - x) * factor, y + (this.y - y) * factor];
    this.onChange();
  }

  move(across, down) {
    [this.x, this.y] = [this.x + across, this.y + down];
    this.onChange();
  }

  // `onClick` gets the node under a click that was no drag, if there is one.
  listen(svg, buttons, reset, onClick) {
    const [zoomIn, zoomOut] = [() => this.zoom(ZOOM_STEP), () => this.zoom(1 / ZOOM_STEP)];
    addButton(buttons, "+", zoomIn, "Zoom in (key +)");
    addButton(buttons, "−", zoomOut, "Zoom out (key −)");
    addButton(buttons, "Reset view", reset, "Key 0; the arrow keys move the picture");
    const keys = {
      "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: reset,
      ArrowLeft: () => this.move(40, 0), ArrowRight: () => this.move(-40, 0), ArrowUp: () => this.move(0, 40), ArrowDown: () => this.move(0, -40),
    };
    svg.onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    };
    svg.ondblclick = (event) => this.zoom(1.8, new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse()));

    let dragged = 0;
    svg.onpointerdown = () => { dragged = 0; };
    svg.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      dragged += Math.hypot(event.movementX, event.movementY);
      const { a: scale } = svg.getScreenCTM();
      this.move(event.movementX / scale, event.movementY / scale);
    };
    svg.onpointerup = (event) => dragged > 4 || onClick(event.target.closest(".node")?.dataset.node);
  }
}
