/** Markup is HTML that this program wrote. Every other value is escaped on its way into a page. */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Content = Markup | string | number | false | readonly Content[];

export function html(parts: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return new Markup(parts.map((part, index) => part + render(values[index] ?? "")).join(""));
}

/** Renders a table whose columns from `numbersFrom` on are aligned to the right. */
export function htmlTable(
  heads: readonly string[],
  rows: readonly (readonly Content[])[],
  numbersFrom: number,
): Markup {
  const align = (column: number): Content => column >= numbersFrom && html` class="number"`;
  return html`<table><thead><tr>${heads.map((head, column) => html`<th scope="col"${align(column)}>${head}</th>`)}</tr></thead>
<tbody>${rows.map((row) => html`<tr>${row.map((cell, column) => html`<td${align(column)}>${cell}</td>`)}</tr>`)}</tbody></table>`;
}

function render(content: Content): string {
  if (content === false) return "";
  if (content instanceof Markup) return content.text;
  if (typeof content === "object") return content.map(render).join("");
  return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
