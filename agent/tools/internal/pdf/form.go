package pdf

import (
	"cmp"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
)

// field gives a form's field with its name and value. The form has what a field inherits; the
// annotation's own entries serve where a program that joined files has dropped the form.
func (d *document) field(a pointer) string {
	if d.form == 0 {
		d.openForm()
	}
	name := cmp.Or(d.wide("FPDFAnnot_GetFormFieldAlternateName", d.form, a), d.wide("FPDFAnnot_GetFormFieldName", d.form, a), d.entry(a, "T"))
	value := cmp.Or(d.wide("FPDFAnnot_GetFormFieldValue", d.form, a), d.entry(a, "V"))
	state := d.entry(a, "AS")
	switch kind := enums.FPDF_FORMFIELD_TYPE(d.call("FPDFAnnot_GetFormFieldType", d.form, a)); {
	case kind == enums.FPDF_FORMFIELD_TYPE_PUSHBUTTON:
		return mark("Button", name)
	case kind == enums.FPDF_FORMFIELD_TYPE_SIGNATURE || d.entry(a, "FT") == "Sig":
		value = "not signed"
		if d.call("FPDFAnnot_HasKey", a, d.key("V")) != 0 {
			value = "signed, not verified"
		}
	case kind == enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON && isOn(state):
		value = checkBox(true) + " " + state
	case kind == enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		value = checkBox(false)
	case kind == enums.FPDF_FORMFIELD_TYPE_CHECKBOX || d.entry(a, "FT") == "Btn":
		value = checkBox(isOn(cmp.Or(state, value)))
	case kind == enums.FPDF_FORMFIELD_TYPE_COMBOBOX || kind == enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		value = cmp.Or(d.choices(a), value)
	}
	return mark(strings.Join(strings.Fields("Field "+name), " "), cmp.Or(strings.TrimSpace(value), "(empty)"))
}

func isOn(state string) bool { return state != "" && state != "Off" }

func checkBox(isTicked bool) string {
	if isTicked {
		return "☑"
	}
	return "☐"
}

// choices gives the labels that are chosen in a list, whose value may be only a code.
func (d *document) choices(a pointer) string {
	var labels []string
	for i := range min(d.call("FPDFAnnot_GetOptionCount", d.form, a), maxGlyphs) {
		if d.call("FPDFAnnot_IsOptionSelected", d.form, a, i) != 0 {
			labels = append(labels, d.wide("FPDFAnnot_GetOptionLabel", d.form, a, i))
		}
	}
	return strings.Join(labels, "; ")
}

// openForm passes an FPDF_FORMFILLINFO that has its version and no callbacks, since the form is never shown or edited.
func (d *document) openForm() {
	const size, version = 256, 2
	info := d.alloc(size)
	copy(d.bytes(info, size), []byte{version})
	d.form = d.call("FPDFDOC_InitFormFillEnvironment", d.handle, info)
}
