package officetest

import (
	"testing"

	dt "github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
)

// These write DrawingML.
func words(text string) string { return "<a:p><a:r><a:t>" + text + "</a:t></a:r></a:p>" }

func shape(identity, placeholder, paragraphs string) string {
	if placeholder != "" {
		placeholder = `<p:ph type="` + placeholder + `"/>`
	}
	return "<p:sp><p:nvSpPr><p:cNvPr " + identity + "/><p:nvPr>" + placeholder + "</p:nvPr></p:nvSpPr><p:txBody>" + paragraphs + "</p:txBody></p:sp>"
}

func frame(kind, content string) string {
	return `<p:graphicFrame><a:graphic><a:graphicData uri="x/` + kind + `">` + content + "</a:graphicData></a:graphic></p:graphicFrame>"
}

const chart = `<c:chartSpace><c:chart><c:title><c:tx><c:rich><a:p><a:r><a:t>Sales</a:t></a:r></a:p></c:rich></c:tx></c:title><c:plotArea><c:barChart><c:ser>
	<c:tx><c:v>Tea</c:v></c:tx><c:cat><c:f>S!A1:A2</c:f><c:pt idx="0"><c:v>Q1</c:v></c:pt><c:pt idx="1"><c:v>Q2</c:v></c:pt></c:cat>
	<c:val><c:f>S!B1:B2</c:f><c:pt idx="0"><c:v>1.5</c:v></c:pt></c:val></c:ser></c:barChart></c:plotArea></c:chart></c:chartSpace>`

const step = `<a:p><a:pPr lvl="1"><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr><a:r><a:t>step</a:t></a:r></a:p>`

var shapes = shape("", "body", `<a:p><a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r><a:r><a:rPr strike="sngStrike"/><a:t> old </a:t></a:r>`+
	`<a:r><a:rPr><a:hlinkClick r:id="rId0"/></a:rPr><a:t>site</a:t></a:r></a:p>`+step+step) +
	shape("", "title", words("Plan")) +
	"<p:grpSp><p:nvGrpSpPr><p:cNvPr/></p:nvGrpSpPr>" + shape(`id="1"`, "", words("Order")) + shape(`id="2"`, "", words("Ship")) + "</p:grpSp>" +
	`<p:cxnSp><p:nvCxnSpPr><a:stCxn id="1"/><a:endCxn id="2"/></p:nvCxnSpPr><p:spPr><a:tailEnd type="triangle"/></p:spPr></p:cxnSp>` +
	shape(`hidden="1"`, "", words("Cost")) +
	`<p:pic><p:nvPicPr><p:cNvPr descr="A map"/></p:nvPicPr></p:pic>` +
	frame("table", `<a:tbl><a:tr><a:tc><a:txBody>`+words("Sum")+`</a:txBody></a:tc><a:tc hMerge="1"/></a:tr></a:tbl>`) +
	frame("chart", `<c:chart r:id="rId1"/>`) + frame("diagram", `<dgm:relIds r:dm="rId2"/>`) + frame("model3d", "") +
	"<x:new><x:a>1</x:a><x:b>2</x:b></x:new>"

func TestAPresentationIsGivenSlideBySlide(t *testing.T) {
	tree := func(shapes string) string { return "<p:cSld><p:spTree>" + shapes + "</p:spTree></p:cSld>" }
	point := func(id, text string) string {
		return `<dgm:pt modelId="` + id + `"><dgm:t>` + words(text) + "</dgm:t></dgm:pt>"
	}
	newReader(t).expect(t, "the deck", "pptx", dt.Pptx(parts{
		"ppt/slides/_rels/slide1.xml.rels": dt.Relations("hyperlink https://example.com", "chart ../charts/chart1.xml", "diagramData /ppt/data1.xml",
			"notesSlide ../notes1.xml", "comments ../comment1.xml", "slideLayout ../layout1.xml"),
		"ppt/charts/chart1.xml": chart,
		"ppt/data1.xml": "<dgm:dataModel><dgm:ptLst>" + point("2", "Staff") + point("1", "Chief") + `<dgm:pt modelId="0" type="doc"/></dgm:ptLst>` +
			`<dgm:cxnLst><dgm:cxn srcId="0" destId="1"/><dgm:cxn srcId="1" destId="2"/><dgm:cxn srcId="2" destId="1"/></dgm:cxnLst></dgm:dataModel>`,
		"ppt/notes1.xml":         "<p:notes>" + tree(shape("", "sldNum", words("1"))+shape("", "body", words("Speak slowly"))) + "</p:notes>",
		"ppt/comment1.xml":       `<p:cmLst><p:cm authorId="0"><p:text>Check</p:text></p:cm></p:cmLst>`,
		"ppt/commentAuthors.xml": `<p:cmAuthorLst><p:cmAuthor id="0" name="Ann"/></p:cmAuthorLst>`,
		"ppt/layout1.xml":        "<p:sldLayout>" + tree(shape("", "title", words("Click to edit"))+shape("", "", words("Confidential"))) + "</p:sldLayout>",
		"ppt/slides/slide2.xml":  `<p:sld show="0">` + tree(shape("", "ctrTitle", words("Spare"))) + "</p:sld>",
	}, shapes, ""), `## Slide 1: Plan

- 10^6 ~~old~~ [site](https://example.com)
  b) step
  c) step

Order

Ship

[hidden: Cost]

[Picture: A map]

| Sum | [merged with left] |
| --- | --- |

[Chart (bar): Sales
Tea: Q1 = 1.5; Q2 = (none)]

[SmartArt:
- Chief
  - Staff]

[Drawing]

1 2

[Connector: Order → Ship]

Notes: Speak slowly

[Comment by Ann: Check]

## Slide 2 (hidden): Spare

## Text on the slides' layouts

Confidential`)
}
