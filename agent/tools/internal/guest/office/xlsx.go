package main

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/xuri/excelize/v2"
)

// xlsx writes each sheet as CSV under a heading, with cells as Excel shows them.
func xlsx(archive *zip.Reader, data []byte, to io.Writer) error {
	uncomputed := 0
	for _, part := range archive.File {
		if isSheet, _ := path.Match("xl/worksheets/*.xml", part.Name); isSheet {
			count, err := checkSheet(part)
			if err != nil {
				return err
			}
			uncomputed += count
		}
	}
	if uncomputed > 0 {
		fmt.Fprintf(to, "[Formulas with no saved value show as empty cells: there are %d. Saving the file in a spreadsheet program computes them.]\n\n", uncomputed)
	}
	// A part over the second limit would go to a temporary file, and there is no folder for one.
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: maxUnpackedBytes, ShortDatePattern: "yyyy-mm-dd",
	})
	if err != nil {
		return err
	}
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return errors.New("it has no sheets")
	}
	for i, name := range sheets {
		if i > 0 {
			fmt.Fprintln(to)
		}
		fmt.Fprintf(to, "## Sheet: %s\n", name)
		if err := sheet(book, name, csv.NewWriter(to)); err != nil {
			return err
		}
	}
	return nil
}

func sheet(book *excelize.File, name string, to *csv.Writer) error {
	rows, err := book.Rows(name)
	if err != nil {
		return err
	}
	defer to.Flush()
	for rows.Next() {
		cells, err := rows.Columns()
		if err == nil && len(cells) > 0 {
			err = to.Write(cells)
		}
		if err != nil {
			return err
		}
	}
	return rows.Error()
}

// checkSheet finds what excelize would pass over in silence: XML that breaks off, which it
// takes for the last row, and formulas that a program wrote and nothing has computed.
func checkSheet(part *zip.File) (uncomputed int, err error) {
	content, err := part.Open()
	if err != nil {
		return 0, err
	}
	defer content.Close()
	var inValue, hasValue, hasFormula bool
	for decoder := xml.NewDecoder(content); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return uncomputed, nil
		} else if err != nil {
			return 0, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if inValue = token.Name.Local == "v"; token.Name.Local == "c" {
				hasValue, hasFormula = attribute(token, "t") == "str", false // whose text may be empty
			}
			hasFormula = hasFormula || token.Name.Local == "f"
		case xml.CharData:
			hasValue = hasValue || inValue
		case xml.EndElement:
			if inValue = false; token.Name.Local == "c" && hasFormula && !hasValue {
				uncomputed++
			}
		}
	}
}
