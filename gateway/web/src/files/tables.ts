import Papa from "papaparse";

export interface Row {
  /** Counted from 1, as a spreadsheet program would. */
  number: number;
  cells: string[];
  hidden?: boolean;
}

export interface Sheet {
  name: string;
  rows: Row[];
  notes: string[];
}

/** Decimal commas are common where ";" separates, so of separators that fit equally well, the comma is the last choice. */
const separators = ["\t", ";", ",", "|"];

/** The separator that gives most of the first rows one number of fields, and that more than one. */
function guessSeparator(text: string): string {
  const sample = text.slice(0, 1 << 16);
  const scores = separators.map((delimiter) => {
    const { data, errors } = Papa.parse<string[]>(sample, { delimiter, preview: 50, skipEmptyLines: true });
    const widths = data.map((cells) => cells.length).filter((width) => width > 1);
    const broken = errors.filter(({ code }) => code === "InvalidQuotes").length;
    return Math.max(0, ...widths.map((width) => widths.filter((other) => other === width).length)) - broken;
  });
  const best = Math.max(...scores);
  return best > 0 ? (separators[scores.indexOf(best)] as string) : ",";
}

/** Reads delimited text. The last row of a text that was `cut` may not be whole, and is left out. */
export function readCsv(whole: string, cut: boolean): Row[] {
  // Excel writes and obeys a first line such as "sep=;".
  const [hint = "", named] = /^"?sep=(.)"?\r?\n/.exec(whole) ?? [];
  const text = whole.slice(hint.length).replace(/\r\n?/g, "\n");
  const { data } = Papa.parse<string[]>(text, { delimiter: named ?? guessSeparator(text), newline: "\n" });
  if (cut ? data.length > 1 : text.endsWith("\n")) data.pop();
  return data.map((cells, i) => ({ number: i + 1, cells }));
}

const sheetHeading = "## Sheet: ";
const hiddenMark = "[hidden row]";

/** How the notes that builtins/office/src/sheet writes begin. Any other line in brackets is a row. */
const noteOpening =
  /^\[(?:At [A-Z]+\d+\] |(?:Comment on|Link at) [A-Z]+\d+|(?:Formulas (?:given|whose)|Hidden (?:rows|columns):|Struck-out cells:|Number formats,|Merged cells:|More notes follow|Any form controls|Embedded object|ActiveX control|Printed header|Check box:|List:|Form control|Text box|Chart(?:\]|:| or| \()|Picture(?:\]|:| or embedded)|The comment goes on|The file has macros|The document has no text|This sheet's content|Small charts|A comment, link))/;

/** Where the note at the start of `text` ends: at the first line's end at which its brackets are balanced. */
function noteEnd(text: string, start: number): number {
  const firstEnd = lineEnd(text, start);
  let depth = 0;
  for (let i = start; i < Math.min(text.length, start + 100_000); i++) {
    if (text[i] === "[") depth++;
    else if (text[i] === "]") depth--;
    else if (text[i] === "\n" && depth <= 0) return i;
  }
  return firstEnd;
}

function lineEnd(text: string, start: number): number {
  const end = text.indexOf("\n", start);
  return end < 0 ? text.length : end;
}

/** Where the row at `start` ends. The reader quotes every cell that has a quote, so they come in pairs. */
function rowEnd(text: string, start: number): number {
  let quoted = false;
  for (let i = start; i < text.length; i++) {
    if (text[i] === '"') quoted = !quoted;
    else if (text[i] === "\n" && !quoted) return i;
  }
  return text.length;
}

/** Reads the text that the server makes of a workbook: for each sheet a heading, notes in brackets, and CSV. */
export function readWorkbook(text: string, cut: boolean): Sheet[] {
  const sheets: Sheet[] = [];
  let sheet: Sheet = { name: "", rows: [], notes: [] };
  let number = 1;
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = lineEnd(text, start);
    const line = text.slice(start, end);
    const [, lastEmpty] = /^\[Rows \d+ to (\d+) are empty\.\]$/.exec(line) ?? [];
    if (line.startsWith(sheetHeading) && (start === 0 || text[start - 2] === "\n")) {
      sheet = { name: line.slice(sheetHeading.length), rows: [], notes: sheets.length ? [] : sheet.notes };
      sheets.push(sheet);
      number = 1;
    } else if (lastEmpty) {
      number = Number(lastEmpty) + 1;
    } else if (noteOpening.test(line)) {
      end = noteEnd(text, start);
      if (!line.startsWith("[More notes follow")) sheet.notes.push(text.slice(start, end));
    } else if (line === "") {
      number++;
    } else if (sheets.length === 0) {
      // An .xls file that is really text is given as it is.
      return [{ name: "", rows: readCsv(text, cut), notes: [] }];
    } else {
      if (line.includes('"')) end = rowEnd(text, start);
      if (cut && end === text.length) break;
      const record = text.slice(start, end);
      const cells = line.includes('"')
        ? (Papa.parse<string[]>(record, { delimiter: ",", newline: "\n" }).data[0] ?? [])
        : record.split(",");
      const hidden = cells.length > 1 && cells.at(-1) === hiddenMark;
      sheet.rows.push({ number: number++, cells: hidden ? cells.slice(0, -1) : cells, hidden });
    }
  }
  return sheets.length ? sheets : [sheet];
}

/** A column's name in a spreadsheet: A to Z, then AA. */
export function columnName(index: number): string {
  return (index < 26 ? "" : columnName(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}
