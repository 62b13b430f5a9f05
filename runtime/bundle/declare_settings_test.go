package bundle_test

import "testing"

func field(members string) files {
	return valid(`"fields":[{"key":"k","title":"T",` + members + `}]`)
}

func TestTheNamespaceIsAnIdentifier(t *testing.T) {
	expectRule(t, "Invalid settings contribution or namespace",
		broken{"missing", valid(`"namespace":null`), `namespace): "" must match [a-z][a-z0-9_.-]{0,95}`},
		broken{"slash", valid(`"namespace":"a/b"`), `"a/b"`},
		broken{"digit first", valid(`"namespace":"1a"`), `"1a"`},
		broken{"long", valid(`"namespace":"` + letters(97) + `"`), "must match"},
		broken{"number", valid(`"namespace":1`), "must be a string"})
}

func TestSettingsHaveATitleAndAtMost32Fields(t *testing.T) {
	expectRule(t, "Settings require a title and between 1 and 32 fields",
		broken{"empty title", valid(`"title":""`), "plugin.json: title"},
		broken{"32 and enabled", valid(`"fields":[` + repeat(32, `{"key":"k#","title":"T","kind":"boolean","default":true}`) + `]`), "at most 31"})
}

func TestFieldsAreWellFormed(t *testing.T) {
	expectRule(t, "Invalid or duplicate settings field",
		broken{"hyphen", valid(`"fields":[{"key":"a-b"}]`), `fields[0].key): "a-b" must match`},
		broken{"long", valid(`"fields":[{"key":"` + letters(65) + `"}]`), "must match"},
		broken{"enabled", valid(`"fields":[{"key":"enabled","title":"T","kind":"boolean","default":true}]`), "the host adds"},
		broken{"twice", valid(`"fields":[` + repeat(2, `{"key":"k","title":"T","kind":"boolean","default":true}`) + `]`), "fields[1].key"},
		broken{"no title", valid(`"fields":[{"key":"k","kind":"boolean","default":true}]`), "fields[0].title"},
		broken{"kind", field(`"kind":"number"`), "boolean, integer or string"},
		broken{"misspelt key", field(`"maxLength":3`), `unknown key "maxLength"`})
	expectRule(t, "Invalid string length bound",
		broken{"zero", field(`"kind":"string","max_length":0`), "from 1 to 4096"},
		broken{"large", field(`"kind":"string","max_length":4097`), "from 1 to 4096"},
		broken{"fraction", field(`"kind":"string","max_length":1.5`), "max_length): it must be a whole number"})
	expectRule(t, "Invalid numeric bounds",
		broken{"crossed", field(`"kind":"integer","minimum":2,"maximum":1`), "the minimum, 2"},
		broken{"text", field(`"kind":"integer","maximum":"1"`), "maximum): it must be a whole number"})
}

func TestValuesFitTheirFields(t *testing.T) {
	expectRule(t, "k: expected integer",
		broken{"1.0", field(`"kind":"integer","default":1.0`), "fields[0].default"},
		broken{"true", field(`"kind":"integer","default":true`), "a whole number"},
		broken{"enormous", field(`"kind":"integer","default":1e999999999`), "a whole number"},
		broken{"missing", field(`"kind":"integer"`), "a whole number"})
	expectRule(t, "k: expected boolean", broken{"1", field(`"kind":"boolean","default":1`), "true or false"})
	expectRule(t, "k: expected string", broken{"null", field(`"kind":"string","default":null`), "in quotes"})
	expectRule(t, "enabled: expected boolean", broken{"text", valid(`"enabled":"true"`), "plugin.json: enabled"})
	expectRule(t, "k: outside allowed range",
		broken{"low", field(`"kind":"integer","minimum":0,"default":-1`), "at least 0"},
		broken{"high", field(`"kind":"integer","maximum":9007199254740992,"default":9007199254740993`), "at most 9007199254740992"})
	expectRule(t, "k: maximum length is 2", broken{"code points", field(`"kind":"string","max_length":2,"default":"鹿流啊"`), "3 characters"})
	expectRule(t, "k: maximum length is 256", broken{"by default", field(`"kind":"string","default":"` + letters(257) + `"`), "257"})
}

func TestTheModuleIsAnIdentifier(t *testing.T) {
	expectRule(t, "Invalid frontend module identifier",
		broken{"URL", valid(`"frontend":{"module":"https://example.com/m.js"}`), "frontend.module"},
		broken{"underscore", valid(`"frontend":{"module":"a_b","code":"x"}`), "[a-z][a-z0-9.-]{0,95}"},
		broken{"long", valid(`"frontend":{"module":"` + letters(97) + `"}`), "must match"})
}

func TestPublicFieldsAreDeclaredOnce(t *testing.T) {
	public := func(list string) files { return valid(whole, `"frontend":{"module":"m","public_fields":[`+list+`]}`) }
	expectRule(t, "Frontend fields must reference unique declared settings",
		broken{"undeclared", public(`"max","gone"`), `public_fields[1]): no field has the key "gone"`},
		broken{"twice", public(`"max","max"`), "listed twice"},
		broken{"enabled", public(`"enabled"`), "always public"})
}

func TestConfigReplacesTheValuesOfPluginJSON(t *testing.T) {
	path := valid(whole).folder(t)
	c, err := load(path, map[string]any{"enabled": false, "max": uint64(500), "label": "ab", "loud": true, "private": "kept out"})
	must(t, err)
	expectEqual(t, c.Settings(), map[string]any{"enabled": false, "max": int64(500), "label": "ab", "loud": true})

	for _, c := range []struct {
		key     string
		value   any
		message string
	}{
		{"enabled", "yes", "enabled: expected boolean"},
		{"max", 501, "max: outside allowed range"},
		{"max", 1.0, "max: expected integer"},
		{"max", uint64(1 << 63), "max: expected integer"},
		{"max", nil, "max: expected integer"},
		{"label", "abc", "label: maximum length is 2"},
	} {
		_, err := load(path, map[string]any{c.key: c.value})
		expectProblem(t, err, c.message, "(config: "+c.key+")")
	}
}
