//! The pictures, text boxes, charts and embedded objects in a paragraph.

use super::story::Story;
use crate::drawing::{Shapes, description, identity};
use crate::error::Result;
use crate::text::mark;
use crate::xml::Node;

impl Story<'_> {
    /// Describes a `drawing`, or the `pict` and `object` of older documents.
    pub(super) fn object(&mut self, node: &Node) -> Result<String> {
        let mut marks = Vec::new();
        let about = description(node.find("docPr"));
        self.gather(node, &about, &mut marks)?;
        Ok(if marks.is_empty() {
            mark("Drawing", &about)
        } else {
            marks.join(" ")
        })
    }

    fn gather(&mut self, parent: &Node, about: &str, marks: &mut Vec<String>) -> Result<()> {
        for node in parent.elements() {
            match node.name {
                "txbxContent" => marks.push(mark("Text box", &self.nested(node)?)),
                "textpath" if !node.get("string").is_empty() => {
                    marks.push(mark("WordArt or watermark", &node.get("string")))
                }
                "pic" if parent.name == "graphicData" => marks.push(mark("Picture", about)),
                "pic" => marks.push(mark("Picture", &description(identity(node)))),
                "imagedata" => marks.push(mark(
                    "Picture",
                    &[parent.get("alt"), node.get("title")].join(" "),
                )),
                "OLEObject" => marks.push(mark("Embedded object", &node.get("ProgID"))),
                "control" => marks.push(mark(
                    "Form control, whose state is not shown",
                    &node.get("name"),
                )),
                "graphicData" if node.child("chart").exists() || node.child("relIds").exists() => {
                    marks.push(
                        Shapes {
                            part: self.part,
                            boxed: true,
                        }
                        .graphic(node, about)?,
                    );
                }
                "t" => marks.push(mark("Text box", &node.text())),
                "Fallback" => {}
                _ => self.gather(node, about, marks)?,
            }
        }
        Ok(())
    }
}
