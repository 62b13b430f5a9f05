package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"

	"github.com/xuri/excelize/v2"
)

// xlsx writes each sheet as CSV under a heading, with cells as Excel shows them.
func xlsx(data []byte, to io.Writer) error {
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
