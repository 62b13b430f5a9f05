cases:
  - name: serde's error gains the path of its field
    steps:
      - {action: order, input: {name: 7, tags: []}, refusal: "name: invalid type: integer `7`, expected a string"}
      - {action: order, input: {name: [1]}, refusal: "name: invalid type: sequence"}
      - {action: order, input: {name: "茶\",{[", state: ajar}, refusal: "state: unknown variant `ajar`"}
      - {action: order, input: {name: a, cups: [{size: 1}, {size: -1}]}, refusal: "cups: item 1: size: invalid value"}
      - {action: order, input: {name: a, cups: [{}]}, refusal: "cups: item 0: missing field `size`"}
