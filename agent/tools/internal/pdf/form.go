package pdf

import (
	"cmp"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// noViewer has the callbacks that the library requires of a form that is never shown or edited.
var noViewer = structs.FPDF_FORMFILLINFO{
	FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
	FFI_SetCursor:          func(enums.FXCT) {},
	FFI_SetTimer:           func(int, func(int)) int { return 0 },
	FFI_KillTimer:          func(int) {},
	FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
	FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
	FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return 0 },
	FFI_ExecuteNamedAction: func(string) {},
}

// field gives a form's field with its name and value. The form has what a field inherits; the
// annotation's own entries serve where a program that joined files has dropped the form.
func (d *document) field(a references.FPDF_ANNOTATION) string {
	if d.form == "" {
		d.form = optional(d.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{Document: d.ref, FormFillInfo: noViewer})).FormHandle
	}
	name := cmp.Or(
		optional(d.FPDFAnnot_GetFormFieldAlternateName(&requests.FPDFAnnot_GetFormFieldAlternateName{FormHandle: d.form, Annotation: a})).FormFieldAlternateName,
		optional(d.FPDFAnnot_GetFormFieldName(&requests.FPDFAnnot_GetFormFieldName{FormHandle: d.form, Annotation: a})).FormFieldName,
		d.entry(a, "T"))
	value := cmp.Or(
		optional(d.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: d.form, Annotation: a})).FormFieldValue,
		d.entry(a, "V"))
	state := d.entry(a, "AS")
	switch kind := optional(d.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: d.form, Annotation: a})).FormFieldType; {
	case kind == enums.FPDF_FORMFIELD_TYPE_PUSHBUTTON:
		return mark("Button", name)
	case kind == enums.FPDF_FORMFIELD_TYPE_SIGNATURE || d.entry(a, "FT") == "Sig":
		value = "not signed"
		if optional(d.FPDFAnnot_HasKey(&requests.FPDFAnnot_HasKey{Annotation: a, Key: "V"})).HasKey {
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
func (d *document) choices(a references.FPDF_ANNOTATION) string {
	var labels []string
	for i := range optional(d.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: d.form, Annotation: a})).OptionCount {
		if optional(d.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: d.form, Annotation: a, Index: i})).IsOptionSelected {
			labels = append(labels, optional(d.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: d.form, Annotation: a, Index: i})).OptionLabel)
		}
	}
	return strings.Join(labels, "; ")
}

// closeForm takes the form out of a table that the library keeps for the whole process.
func (d *document) closeForm() {
	if d.form != "" {
		_, _ = d.FPDFDOC_ExitFormFillEnvironment(&requests.FPDFDOC_ExitFormFillEnvironment{FormHandle: d.form})
	}
}
