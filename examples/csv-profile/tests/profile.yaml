files:
  uploads/sales.csv: |
    city,cups,price,note
    Kyoto,2,3.5,
    "Lisbon, PT",4,4,
    Kyoto,,1.5,
    Kyoto,6,3
cases:
  - name: each column is described
    files:
      uploads/excel.csv: "\uFEFFcity,cups,price,note\r\nKyoto,2,3.5,\r\n\"Lisbon, PT\",4,4,\r\nKyoto,,1.5,\r\nKyoto,6,3\r\n"
      uploads/sales.tsv: "city\tcups\tprice\tnote\nKyoto\t2\t3.5\t\nLisbon, PT\t4\t4\t\nKyoto\t\t1.5\t\nKyoto\t6\t3"
    steps:
      - tool: profile_csv
        input: {path: /mnt/user-data/uploads/sales.csv}
        result: &sales
          delimiter: comma
          rows: 4
          complete: true
          ragged_rows: 1
          columns:
            - {name: city, type: text, missing: 0, first_text: Kyoto, distinct: 2, commonest: [[Kyoto, 3]]}
            - {name: cups, type: integer, missing: 1, distinct: 3, range: {min: 2, max: 6, mean: 4}}
            - {name: price, type: number, missing: 0, distinct: 4, range: {min: 1.5, max: 4, mean: 3}}
            - {name: note, type: empty, missing: 4, distinct: 0}
      - {tool: profile_csv, input: {path: uploads/excel.csv}, result: *sales}
      - {tool: profile_csv, input: {path: uploads/sales.tsv}, contains: {<<: *sales, delimiter: tab}}

  - name: the first row gives the delimiter, unless the call does
    files:
      uploads/de.csv: |
        "Ort, Land, Erdteil";Tassen
        Kyoto;2
    steps:
      - {tool: profile_csv, input: {path: uploads/de.csv}, contains: {delimiter: semicolon, columns: [{type: text}, {type: integer}]}}
      - {tool: profile_csv, input: {path: uploads/de.csv, delimiter: pipe}, contains: {delimiter: pipe, columns: [{type: text}]}}

  - name: a title and empty rows are not data, and a value that is not a number is shown
    files:
      uploads/report.csv: "Sales, by city\n\ncups;price\n2;3\n;\n \n4;1,5\n"
    steps:
      - tool: profile_csv
        input: {path: uploads/report.csv, skip_lines: 2}
        contains: {rows: 2, ragged_rows: 0, columns: [{name: cups, type: integer}, {type: text, first_text: "1,5"}]}

  - name: reading stops at the operator's limit
    config: {max_rows: 2}
    steps:
      - {tool: profile_csv, input: {path: uploads/sales.csv}, contains: {rows: 2, complete: false}}

  - name: a wide table comes in parts
    files:
      uploads/wide.csv: c0,c1,c2,c3,c4,c5,c6,c7,c8,c9,c10,c11,c12,c13,c14,c15,c16,c17,c18,c19,c20,c21,c22,c23,c24,c25,c26,c27,c28,c29,c30,c31
    steps:
      - {tool: profile_csv, input: {path: uploads/wide.csv}, contains: {rows: 0, next_column: 30}, save: first}
      - tool: profile_csv
        input: {path: uploads/wide.csv, first_column: "{{first.next_column}}"}
        contains: {columns: [{name: c30}, {name: c31}]}

  - name: the model is told what is wrong with a file
    steps:
      - say: What is in stock.csv?
        replies:
          - tool_calls: [{name: profile_csv, args: {path: uploads/stock.csv}}]
          - text: "{{result}}"
        answer: '{"error":"uploads/stock.csv: entity not found"}'

  - name: without the grant nothing is read
    grant: {}
    steps:
      - {tool: profile_csv, input: {path: uploads/sales.csv}, result: {error: "uploads/sales.csv: permission denied"}}
