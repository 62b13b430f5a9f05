//! What is inside a paragraph.

use super::story::{Story, is_silent};
use super::styles::Format;
use crate::error::Result;
use crate::inline::{Line, Script, Style, link};
use crate::text::mark;
use crate::xml::Node;
use crate::{math, symbols};

impl Story<'_> {
    pub(super) fn inlines(
        &mut self,
        parent: &Node,
        format: &Format,
        line: &mut Line,
    ) -> Result<()> {
        parent
            .children
            .iter()
            .try_for_each(|node| self.inline(node, format, line))
    }

    /// Gives what is inside a node as text, for a caller that puts marks around it.
    pub(super) fn rendered(&mut self, parent: &Node, format: &Format) -> Result<String> {
        let mut line = Line::default();
        self.inlines(parent, format, &mut line)?;
        Ok(line.render())
    }

    pub(super) fn inline(&mut self, node: &Node, format: &Format, line: &mut Line) -> Result<()> {
        let style = format.style();
        // Our own marks are never raised or lowered.
        let level = Style {
            script: Script::Normal,
            ..style
        };
        match node.name {
            "" => line.apart(style, node.data.trim()),
            "r" => {
                let named = self.document.styles.get(&node.child("rPr").val("rStyle"));
                self.inlines(node, &Format::of(node).over(&named).over(format), line)?;
            }
            "t" => self.write(
                style,
                &symbols::drawn(format.font.as_deref().unwrap_or(""), &node.text()),
                line,
            ),
            "tab" | "ptab" => self.write(level, "\t", line),
            "br" | "cr" => self.write(level, "\n", line),
            "noBreakHyphen" => self.write(style, "-", line),
            "sym" | "symEx" => {
                let code = u32::from_str_radix(&node.get("char"), 16).unwrap_or(0);
                self.write(style, &symbols::glyph(&node.get("font"), code), line);
            }
            "footnoteReference" | "endnoteReference" | "commentReference" => {
                line.push(level, &self.document.note(node.name, &node.get("id")));
            }
            "hyperlink" => {
                let mut address = self.part.target(&node.relation()).to_string();
                if address.is_empty() {
                    return self.inlines(node, format, line);
                }
                if !node.get("anchor").is_empty() {
                    address += &format!("#{}", node.get("anchor"));
                }
                line.plain(&link(&self.rendered(node, format)?, &address));
            }
            "fldChar" | "instrText" | "fldSimple" => self.field(node, format, line)?,
            "ins" | "moveTo" => {
                self.change(
                    if node.name == "ins" {
                        "Inserted"
                    } else {
                        "Moved"
                    },
                    node,
                    &Self::changed_text(node),
                );
                self.inlines(node, format, line)?;
            }
            "del" => self.change("Deleted", node, &Self::changed_text(node)),
            "moveFrom" => {}
            "sdt" => self.control(node, format, line)?,
            "smartTag" | "customXml" | "dir" | "bdo" => self.inlines(node, format, line)?,
            "ruby" => {
                self.inlines(node.child("rubyBase"), format, line)?;
                line.plain(&format!("({})", self.rendered(node.child("rt"), format)?));
            }
            "oMath" | "oMathPara" => line.apart(level, &math::equation(node)),
            "drawing" | "pict" | "object" => line.apart(level, &self.object(node)?),
            "contentPart" => line.apart(level, &mark("Ink", "")),
            "AlternateContent" => {
                let before = line.end();
                self.inlines(node.child("Choice"), format, line)?;
                if line.end() == before {
                    self.inlines(node.child("Fallback"), format, line)?;
                }
            }
            "p" | "tbl" => line.apart(level, &self.block(node)?.join("\n")),
            name if is_silent(name) => {}
            name => match self.rendered(node, format)?.trim() {
                "" => line.apart(level, &mark("Element not shown", name)),
                text => line.apart(Style::default(), text),
            },
        }
        Ok(())
    }

    /// Reads a content control. The prompt in an empty one must not pass for an answer.
    fn control(&mut self, node: &Node, format: &Format, line: &mut Line) -> Result<()> {
        let (settings, content) = (node.child("sdtPr"), node.child("sdtContent"));
        if settings.child("checkbox").exists() {
            let is_ticked = settings.child("checkbox").child("checked").switch() == Some(true);
            line.push(format.style(), symbols::check_box(is_ticked));
        } else if settings.child("showingPlcHdr").switch() == Some(true) {
            line.plain(&mark("placeholder", &self.rendered(content, format)?));
        } else {
            self.inlines(content, format, line)?;
        }
        Ok(())
    }
}
