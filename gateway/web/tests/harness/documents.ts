// Small files of the formats that are previewed or uploaded.

import { crc32 } from "node:zlib";

function fields(...values: [size: 2 | 4, value: number][]): Buffer {
  return Buffer.concat(values.map(([size, value]) => Buffer.from(new Uint32Array([value]).buffer, 0, size)));
}

/** An archive whose files are stored as they are. */
export function zip(files: Record<string, string>): Buffer {
  let [body, index] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const [path, text] of Object.entries(files)) {
    const [name, data] = [Buffer.from(path), Buffer.from(text)];
    const sizes = fields([4, crc32(data)], [4, data.length], [4, data.length], [2, name.length], [2, 0]);
    const common = Buffer.concat([fields([2, 20], [2, 0x800], [2, 0], [4, 0]), sizes]);
    const place = fields([2, 0], [2, 0], [2, 0], [4, 0], [4, body.length]);
    index = Buffer.concat([index, fields([4, 0x02014b50], [2, 20]), common, place, name]);
    body = Buffer.concat([body, fields([4, 0x04034b50]), common, name, data]);
  }
  const count = Object.keys(files).length;
  const end = fields([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, index.length], [4, body.length], [2, 0]);
  return Buffer.concat([body, index, end]);
}

const schemas = "http://schemas.openxmlformats.org/";
const kinds = `${schemas}officeDocument/2006/relationships`;

function relations(kind: string, ...targets: string[]): string {
  const each = targets.map((target, i) => `<Relationship Id="r${i}" Type="${kinds}/${kind}" Target="${target}"/>`);
  return `<Relationships xmlns="${schemas}package/2006/relationships">${each.join("")}</Relationships>`;
}

export function docx(...paragraphs: string[]): Buffer {
  const body = paragraphs.map((text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`).join("");
  return zip({
    "_rels/.rels": relations("officeDocument", "word/document.xml"),
    "word/document.xml": `<w:document xmlns:w="${schemas}wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`,
  });
}

export function pptx(text: string): Buffer {
  const spaces = `xmlns:p="${schemas}presentationml/2006/main" xmlns:a="${schemas}drawingml/2006/main" xmlns:r="${kinds}"`;
  const shape = `<p:sp><p:txBody><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:txBody></p:sp>`;
  return zip({
    "_rels/.rels": relations("officeDocument", "ppt/presentation.xml"),
    "ppt/presentation.xml": `<p:presentation ${spaces}><p:sldIdLst><p:sldId id="256" r:id="r0"/></p:sldIdLst></p:presentation>`,
    "ppt/_rels/presentation.xml.rels": relations("slide", "slide.xml"),
    "ppt/slide.xml": `<p:sld ${spaces}><p:cSld><p:spTree>${shape}</p:spTree></p:cSld></p:sld>`,
  });
}

/** A workbook with each sheet's rows by their numbers. A negative number is that of a hidden row. */
export function xlsx(sheets: Record<string, [number, ...string[]][]>): Buffer {
  const main = `xmlns="${schemas}spreadsheetml/2006/main"`;
  const cell = (text: string): string => `<c t="inlineStr"><is><t>${text}</t></is></c>`;
  const row = ([number, ...cells]: [number, ...string[]]): string =>
    `<row r="${Math.abs(number)}" hidden="${number < 0}">${cells.map(cell).join("")}</row>`;
  const parts = Object.values(sheets).map((rows, i) => [
    `xl/${i}.xml`,
    `<worksheet ${main}><sheetData>${rows.map(row).join("")}</sheetData></worksheet>`,
  ]);
  const list = Object.keys(sheets).map((name, i) => `<sheet name="${name}" sheetId="${i + 1}" r:id="r${i}"/>`);
  return zip({
    "_rels/.rels": relations("officeDocument", "xl/workbook.xml"),
    "xl/workbook.xml": `<workbook ${main} xmlns:r="${kinds}"><sheets>${list.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relations("worksheet", ...parts.map((_, i) => `${i}.xml`)),
    ...Object.fromEntries(parts),
  });
}

/** A page for each text, under a Latin heading. As in many Chinese files, the font is named and not included. */
export function pdf(...pages: string[]): Buffer {
  const pageObjects = pages.flatMap((text, i) => {
    const codes = Buffer.from(text, "utf16le").swap16().toString("hex");
    const content = `.1 .4 .3 rg 60 740 475 4 re f BT /H 24 Tf 60 760 Td (Part ${i + 1}) Tj 0 g /S 18 Tf 0 -60 Td <${codes}> Tj ET`;
    return [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</H 3 0 R/S 4 0 R>>>>/Contents ${6 + 2 * i} 0 R>>`,
      `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
    ];
  });
  const song = "/BaseFont/STSong-Light";
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, i) => `${5 + 2 * i} 0 R`).join(" ")}]>>`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    `<</Type/Font/Subtype/Type0${song}/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0${song}` +
      "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 4>>>>]>>",
    ...pageObjects,
  ];
  let [file, index] = ["%PDF-1.7\n", `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`];
  for (const [i, object] of objects.entries()) {
    index += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${i + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(
    `${file}${index}trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF\n`,
  );
}
