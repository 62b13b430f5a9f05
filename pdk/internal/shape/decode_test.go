package shape

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk/internal/rawjson"
)

type Origin struct {
	Host string `json:"host,omitempty"`
	Port uint16 `json:"port,omitempty"`
}

type shouted string

func (s *shouted) UnmarshalJSON(data []byte) error {
	*s = shouted(data) + "!"
	return nil
}

// everything has a field for each way in which encoding/json stores a value.
type everything struct {
	*Origin
	Page    paging              `json:"page,omitzero"`
	Text    string              `json:"text,omitempty"`
	Small   int8                `json:"small,omitempty"`
	Ratio   float32             `json:"ratio,omitempty"`
	On      **bool              `json:"on"`
	Grid    [][]int             `json:"grid,omitempty"`
	Pair    [2]*string          `json:"pair,omitzero"`
	ByID    map[int]Origin      `json:"by_id,omitempty"`
	ByAddr  map[netip.Addr]bool `json:"by_addr,omitempty"`
	At      time.Time           `json:"at,omitzero"`
	Addr    *netip.Addr         `json:"addr"`
	Data    []byte              `json:"data,omitempty"`
	Raw     json.RawMessage     `json:"raw,omitempty"`
	Any     any                 `json:"any,omitempty"`
	Number  json.Number         `json:"number,omitempty"`
	ID      *int64              `json:"id,string"`
	Quoted  string              `json:"quoted,string,omitempty"`
	Shouted shouted             `json:"shouted,omitempty"`
	Next    *everything         `json:"next"`
}

var fitting = []string{
	`{}`,
	` { "host" : "a" , "port" : 65535 , "page" : { "query" : "" } } `,
	`{"host":null,"on":null,"raw":null,"any":null,"shouted":null,"grid":null,"at":null,"id":null}`,
	`{"text":"\"中\u6587\ud83d\ude00\ud83d\\,:","small":-128,"ratio":1e-3,"on":false}`,
	"{\"te\\u0078t\":\"\xff\"}",
	`{"grid":[[],[1,-0],[ ]],"pair":["a","b"],"by_id":{"7":{"port":1}},"by_addr":{"::1":true}}`,
	`{"at":"2026-01-02T03:04:05Z","addr":"192.0.2.1","data":"aGk=","raw":[1, {"a":2}],"any":{"b":[1]}}`,
	`{"number":1.50,"id":"12","quoted":"\"q\"","shouted":[1],"next":{"TEXT":"open","next":{}}}`,
}

func sameAsEncodingJSON(t *testing.T, input []byte, got *everything) {
	t.Helper()
	want := new(everything)
	if err := json.Unmarshal(input, want); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\ngot  %+v\nwant %+v, %v", input, got, want, err)
	}
}

func TestDecodeStoresWhatEncodingJSONWould(t *testing.T) {
	s, _ := shapeOf[everything](t, false)
	for _, input := range fitting {
		got := new(everything)
		if err := s.Decode([]byte(input), got); err != nil {
			t.Errorf("%s: %v", input, err)
		}
		sameAsEncodingJSON(t, []byte(input), got)
	}
}

func TestAWholeNumberIsAnIntegerHoweverItIsWritten(t *testing.T) {
	s, _ := shapeOf[everything](t, false)
	got := new(everything)
	if err := s.Decode([]byte(`{"small":-5.0,"port":1e2,"grid":[[9007199254740993.0]],"by_id":{"7":{"port":2.50e1}},"next":{"small":3.0},"raw":1.0}`), got); err != nil {
		t.Fatal(err)
	}
	sameAsEncodingJSON(t, []byte(`{"small":-5,"port":100,"grid":[[9007199254740993]],"by_id":{"7":{"port":25}},"next":{"small":3},"raw":1.0}`), got)
}

func TestDecodeRefusesWhatTheTypeCannotHold(t *testing.T) {
	s, _ := shapeOf[everything](t, false)
	for _, input := range []string{
		`{"small":128}`, `{"port":-1}`, `{"ratio":1e39}`, `{"on":1}`, `{"pair":["a","b","c"]}`, `{"by_id":{"x":{}}}`,
		`{"at":"today"}`, `{"data":"?"}`, `{"id":12}`, `{"id":"x"}`, `{"id":" 1"}`, `{"quoted":"q"}`, `{"next":[]}`,
		`{"small":1.28e2}`, `{"small":1.0000000000000000001}`, `{"small":1e-1}`, `{"small":1e400}`, `{"next":{"small":0.5}}`,
	} {
		if s.Decode([]byte(input), new(everything)) == nil {
			t.Errorf("%s is accepted", input)
		}
	}
}

func FuzzDecodeAgreesWithEncodingJSON(f *testing.F) {
	s, _ := shapeOf[everything](f, true)
	for _, input := range fitting {
		f.Add([]byte(input))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if !json.Valid(input) {
			return
		}
		input = rawjson.Integers(input) // encoding/json takes no other form of an integer
		if got := new(everything); s.Decode(input, got) == nil {
			sameAsEncodingJSON(t, input, got)
		}
	})
}
