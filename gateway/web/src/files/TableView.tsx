import { Table2 } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { fill, useLocale, useT } from "../i18n";
import { formatNumber } from "../i18n/format";
import { Button } from "../ui/Button";
import { Empty } from "../ui/states";
import type { Shown } from "./TextView";
import { columnName, type Row, readCsv, readWorkbook } from "./tables";

/** A table is drawn so many cells at a time, so that a large one opens as quickly as a small one. */
const cellsAtATime = 3000;
const maxColumns = 200;

export function CsvView({ text, cut }: Shown): ReactNode {
  return <Grid rows={useMemo(() => readCsv(text, cut), [text, cut])} cut={cut} />;
}

export function WorkbookView({ text, cut }: Shown): ReactNode {
  const t = useT();
  const sheets = useMemo(() => readWorkbook(text, cut), [text, cut]);
  const [index, choose] = useState(0);
  const { rows = [], notes = [] } = sheets[index] ?? {};
  return (
    <>
      <div className="row wrap">
        {sheets[0]?.name && (
          <select
            className="input"
            aria-label={t.files.sheet}
            value={index}
            onChange={(event) => choose(Number(event.target.value))}
          >
            {sheets.map(({ name }, i) => (
              <option key={i} value={i}>
                {name.replace(/\(hidden\)$/, `(${t.files.hidden})`)}
              </option>
            ))}
          </select>
        )}
        <p className="tab-hint">{t.files.stored}</p>
      </div>
      {notes.length > 0 && (
        <details>
          <summary>{fill(t.files.notes, { count: notes.length })}</summary>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
          <p className="plain-text" tabIndex={0}>
            {notes.join("\n")}
          </p>
        </details>
      )}
      <Grid key={index} rows={rows} cut={cut && index === sheets.length - 1} />
    </>
  );
}

function Grid({ rows, cut }: { rows: Row[]; cut: boolean }): ReactNode {
  const t = useT();
  const locale = useLocale();
  const width = useMemo(() => rows.reduce((most, { cells }) => Math.max(most, cells.length), 1), [rows]);
  const columns = Array.from({ length: Math.min(width, maxColumns) }, (_, i) => i);
  const step = Math.min(200, Math.ceil(cellsAtATime / columns.length));
  const [count, setCount] = useState(step);
  if (rows.length === 0) return <Empty icon={Table2} title={t.files.noRows} />;

  const row = ({ number, cells, hidden }: Row): ReactNode => (
    <tr key={number} className={hidden ? "muted" : undefined}>
      <th scope="row">
        {number}
        {hidden && ` (${t.files.hidden})`}
      </th>
      {columns.map((i) => (
        <td key={i} className={/^-?[\d.,]{1,30}%?$/.test(cells[i] ?? "") ? "number" : undefined}>
          {cells[i]}
        </td>
      ))}
    </tr>
  );
  const shown = Math.min(count, rows.length);
  const total = formatNumber(rows.length, locale) + (cut ? "+" : "");
  return (
    <>
      {width > maxColumns && <p className="notice">{fill(t.files.columns, { count: maxColumns })}</p>}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div className="grid" tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th scope="col">{t.files.row}</th>
              {columns.map((i) => (
                <th key={i} scope="col">
                  {columnName(i)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>{rows.slice(0, count).map(row)}</tbody>
        </table>
      </div>
      {rows.length > step && (
        <div className="row">
          <p className="grow muted" role="status">
            {fill(t.files.rows, { shown: formatNumber(shown, locale), count: total })}
          </p>
          <Button aria-disabled={shown === rows.length} onClick={() => setCount(shown + step)}>
            {t.files.moreRows}
          </Button>
        </div>
      )}
    </>
  );
}
