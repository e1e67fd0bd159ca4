// A text area with line numbers, in which problems stand beside their lines.

import { box, button, element, fill } from "./dom.js";

/** As in pages.css. */
const LINE_PX = 20;

/** @typedef {{offset?: number, message: string}} Mark Without an offset, it is not in this text. */

export class Editor {
  /** @param {string} label @param {boolean} isReadOnly */
  constructor(label, isReadOnly) {
    this.area = element("textarea", {
      "aria-label": label,
      spellcheck: "false",
      wrap: "off",
      readonly: isReadOnly,
    });
    this.gutter = element("pre", { class: "gutter", "aria-hidden": "true" });
    this.flags = element("div", { class: "flags", "aria-hidden": "true" });
    this.list = element("ul", { class: "problems", role: "alert" });
    this.root = box("", box("editor", this.gutter, box("sheet", this.flags, this.area)), this.list);
    this.area.addEventListener("scroll", () => this.follow());
    this.area.addEventListener("input", () => this.follow());
  }

  /** Only the numbers that can be seen are drawn. */
  follow() {
    const { scrollTop, scrollHeight, clientHeight } = this.area;
    const first = Math.floor(scrollTop / LINE_PX);
    const last =
      scrollHeight > clientHeight
        ? first + Math.ceil(clientHeight / LINE_PX)
        : this.lineOf(Infinity);
    fill(this.gutter, Array.from({ length: last - first + 1 }, (_, i) => first + i + 1).join("\n"));
    this.gutter.style.translate = `0 ${-(scrollTop % LINE_PX)}px`;
    this.flags.style.translate = `0 ${-scrollTop}px`;
  }

  /** From 0. @param {number} offset */
  lineOf(offset) {
    const text = this.area.value;
    let line = 0;
    for (let at = text.indexOf("\n"); at >= 0 && at < offset; at = text.indexOf("\n", at + 1))
      line++;
    return line;
  }

  /** @param {number} offset */
  goTo(offset) {
    this.area.setSelectionRange(offset, offset);
    this.area.focus({ preventScroll: true });
    this.area.scrollTop = this.lineOf(offset) * LINE_PX - this.area.clientHeight / 3;
  }

  /** @param {Mark[]} marks */
  mark(marks) {
    const placed = marks.map((mark) => ({ ...mark, line: this.lineOf(mark.offset ?? 0) }));
    const flags = placed
      .filter(({ offset }) => offset !== undefined)
      .map(({ line, message }) => {
        const flag = box("flag", element("span", {}, message));
        flag.style.top = `${line * LINE_PX}px`;
        return flag;
      });
    fill(this.flags, flags);
    fill(
      this.list,
      placed.map(({ offset, line, message }) =>
        element(
          "li",
          {},
          offset !== undefined && button(`Line ${line + 1}`, () => this.goTo(offset), "link"),
          " ",
          message,
        ),
      ),
    );
    this.area.setAttribute("aria-invalid", String(marks.length > 0));
  }
}
