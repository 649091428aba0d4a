import type { ComponentChildren, VNode } from "preact";
import { grouped } from "../../../system/text.ts";
import { here, type Query, useQuery } from "../router.ts";

const PAGE_SIZE = 50;

interface Column<Row> {
  readonly head: string;
  readonly cell: (row: Row) => ComponentChildren;
  /** This is the API's name for sorting by the column. */
  readonly sort?: string;
  /** On a narrow screen each row is a card, in which a `wide` cell takes a whole line. */
  readonly look?: "number" | "wide" | "actions" | "bar";
}

interface Props<Row> {
  readonly label: string;
  readonly columns: readonly (Column<Row> | false)[];
  readonly rows: readonly Row[];
  /** This is the sort that the rows came in. Without it, the headings do not sort. */
  readonly sorted?: { readonly sort: string; readonly order: string };
}

export function Table<Row>({ label, columns, rows, sorted }: Props<Row>): VNode {
  const shown = columns.filter((column) => column !== false);
  return (
    <table class={sorted ? "list sortable" : "list"} aria-label={label}>
      <thead>
        <tr>
          {shown.map(({ head, sort, look }) => {
            if (!sorted || !sort)
              return (
                <th key={head} scope="col" class={look}>
                  <span class={look === "actions" ? "unseen" : ""}>{head}</span>
                </th>
              );
            const order = sorted.sort === sort ? sorted.order : undefined;
            return (
              <th
                key={head}
                scope="col"
                class={look}
                aria-sort={order ? (order === "asc" ? "ascending" : "descending") : undefined}
              >
                <a href={here({ sort, order: order === "asc" ? "desc" : "asc" })}>{head}</a>
              </th>
            );
          })}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={(row as { id?: string }).id ?? index}>
            {shown.map(({ head, cell, look }) => (
              <td key={head} class={look} data-label={head}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function pagingIn(query: Query, name: string = "offset"): { limit: number; offset: number } {
  return { limit: PAGE_SIZE, offset: Math.max(0, Math.floor(Number(query[name])) || 0) };
}

/** `name` is the URL's name for the offset, which differs where a page has several lists. */
export function Pager({ total, name = "offset" }: { total: number; name?: string }): VNode | null {
  const { offset } = pagingIn(useQuery(), name);
  if (offset === 0 && total <= PAGE_SIZE) return null;
  const [end, previous] = [Math.min(total, offset + PAGE_SIZE), Math.min(offset, total) - PAGE_SIZE];
  return (
    <div class="pager">
      <span class="muted">
        {offset < total
          ? `${grouped(offset + 1)}–${grouped(end)} of ${grouped(total)}`
          : "The list ends before this page."}
      </span>
      {offset > 0 && (
        <a class="button" href={here({ [name]: previous > 0 ? previous : undefined })} onClick={showListStart}>
          Previous
        </a>
      )}
      {end < total && (
        <a class="button" href={here({ [name]: end })} onClick={showListStart}>
          Next
        </a>
      )}
    </div>
  );
}

export function showListStart({ currentTarget }: Event): void {
  (currentTarget as Element).closest(".loaded")?.scrollIntoView();
}
