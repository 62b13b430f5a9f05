//! DrawingML: the shapes of a slide, and the pictures, charts and diagrams of any document.

use std::collections::HashMap;

use crate::error::Result;
use crate::inline::{Line, Script, Style, link, unescape};
use crate::package::Part;
use crate::text::{MERGED_ABOVE, MERGED_LEFT, mark, table};
use crate::xml::{self, Node};
use crate::{chart, math, numerals, symbols};

/// Gives the element that holds a shape's name, description and visibility.
pub fn identity<'n, 'a>(shape: &'n Node<'a>) -> &'n Node<'a> {
    shape
        .elements()
        .find(|child| child.name.starts_with("nv"))
        .unwrap_or(shape)
        .child("cNvPr")
}

/// Gives the type of the placeholder that a shape fills, if it fills one.
pub fn placeholder(shape: &Node) -> Option<String> {
    let found = shape.child("nvSpPr").child("nvPr").child("ph");
    found.exists().then(|| found.get("type").into())
}

/// Gives the text that an author wrote for those who can't see a shape.
pub fn description(identity: &Node) -> String {
    let words = [identity.get("title"), identity.get("descr")].join(" ");
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Reads the shapes of one part.
pub struct Shapes<'a> {
    pub part: &'a Part<'a>,
    /// Whether a shape's text is marked as a text box. On a slide all text is in one.
    pub boxed: bool,
}

impl Shapes<'_> {
    /// Gives a block for each shape within a node that has something to tell.
    pub fn within(&self, group: &Node) -> Result<Vec<String>> {
        let mut blocks = Vec::new();
        for shape in group.elements() {
            blocks.extend(self.shape(shape)?);
        }
        Ok(blocks)
    }

    pub fn shape(&self, shape: &Node) -> Result<Vec<String>> {
        let about = description(identity(shape));
        let mut blocks = match shape.name {
            "sp" | "cxnSp" => vec![match self.body(shape) {
                text if text.is_empty() && shape.child("spPr").child("blipFill").exists() => {
                    mark("Picture", &about)
                }
                text if text.is_empty() && !about.is_empty() => mark("Shape", &about),
                text if self.boxed && !text.is_empty() => mark("Text box", &text),
                text => text,
            }],
            "pic" if shape.find("videoFile").exists() => vec![mark("Video", &about)],
            "pic" if shape.find("audioFile").exists() => vec![mark("Sound", &about)],
            "pic" => vec![mark("Picture", &about)],
            "graphicFrame" => vec![self.graphic(shape.find("graphicData"), &about)?],
            "contentPart" => vec![mark("Ink", "")],
            "grpSp" | "twoCellAnchor" | "oneCellAnchor" | "absoluteAnchor" => self.within(shape)?,
            "AlternateContent" => match self.within(shape.child("Choice"))? {
                blocks if blocks.is_empty() => self.within(shape.child("Fallback"))?,
                blocks => blocks,
            },
            "from" | "to" | "extLst" => Vec::new(),
            name if name.ends_with("Pr") => Vec::new(),
            _ if shape.find("cNvPr").exists() => self.within(shape)?,
            _ => vec![shape.words()],
        };
        blocks.retain(|block| !block.is_empty());
        let address = self.address(identity(shape).child("hlinkClick"));
        if !address.is_empty() {
            blocks.push(mark("Link", address));
        }
        if identity(shape).is("hidden") && !blocks.is_empty() {
            return Ok(vec![mark("hidden", &blocks.join("\n"))]);
        }
        Ok(blocks)
    }

    /// Gives the address of a link, unless it leads to a part of the same file.
    fn address(&self, click: &Node) -> &str {
        Some(self.part.target(&click.relation()))
            .filter(|target| !self.part.package.has(target))
            .unwrap_or("")
    }

    /// Describes the content of a `graphicData`.
    pub fn graphic(&self, data: &Node, about: &str) -> Result<String> {
        let uri = data.get("uri");
        let text = match uri.rsplit('/').next().unwrap_or_default() {
            "picture" => return Ok(mark("Picture", about)),
            "table" => self.table(data.child("tbl")),
            "chart" | "chartex" => chart::describe(
                self.part.package,
                self.part.target(&data.child("chart").relation()),
            )?,
            "diagram" => self.diagram(self.part.target(&data.child("relIds").get("dm")))?,
            "ole" => mark("Embedded object", &data.find("oleObj").get("progId")),
            _ => mark("Drawing", &data.words()),
        };
        Ok(if about.is_empty() {
            text
        } else {
            format!("{text}\n{}", mark("Description", about))
        })
    }

    fn table(&self, node: &Node) -> String {
        let cell = |cell: &Node| match self.body(cell) {
            text if !text.is_empty() => text,
            _ if cell.is("hMerge") => MERGED_LEFT.into(),
            _ if cell.is("vMerge") => MERGED_ABOVE.into(),
            text => text,
        };
        table(
            &node
                .all("tr")
                .map(|row| row.all("tc").map(cell).collect())
                .collect::<Vec<_>>(),
        )
    }

    /// Gives SmartArt as an outline, since who is under whom is much of its meaning.
    fn diagram(&self, name: &str) -> Result<String> {
        if !self.part.package.has(name) {
            return Ok(mark("SmartArt", ""));
        }
        let part = self.part.package.part(name)?;
        let source = part.source()?;
        let model = xml::parse(&source)?;
        let shapes = Shapes {
            part: &part,
            boxed: false,
        };
        let points = || model.child("ptLst").all("pt");
        let mut texts: HashMap<_, _> = points()
            .map(|point| {
                (
                    point.get("modelId"),
                    shapes.paragraphs(point.child("t"), false),
                )
            })
            .collect();
        let mut children = HashMap::<_, Vec<_>>::new();
        for edge in model
            .child("cxnLst")
            .all("cxn")
            .filter(|edge| matches!(&*edge.get("type"), "" | "parOf"))
        {
            children
                .entry(edge.get("srcId"))
                .or_default()
                .push((edge.number::<u32>("srcOrd"), edge.get("destId")));
        }
        let roots = points()
            .filter(|point| point.get("type") == "doc")
            .chain(points());
        let mut waiting: Vec<_> = roots.map(|point| (0, point.get("modelId"))).collect();
        waiting.reverse();
        let mut outline = String::new();
        while let Some((depth, id)) = waiting.pop() {
            let Some(text) = texts.remove(&id) else {
                continue;
            };
            if !text.is_empty() {
                outline += &format!(
                    "\n{}- {}",
                    "  ".repeat(depth.min(16)),
                    text.replace('\n', " ")
                );
            }
            let mut below = children.remove(&id).unwrap_or_default();
            below.sort();
            waiting.extend(
                below
                    .into_iter()
                    .rev()
                    .map(|(_, id)| (depth + usize::from(!text.is_empty()), id)),
            );
        }
        Ok(format!("[SmartArt:{outline}]"))
    }

    /// Gives the text of a shape or a cell. A slide's body has bullets unless it turns them off.
    pub fn body(&self, shape: &Node) -> String {
        let is_list = self.part.name.contains("/slides/")
            && matches!(placeholder(shape).as_deref(), Some("" | "obj" | "body"));
        self.paragraphs(shape.child("txBody"), is_list)
    }

    pub fn paragraphs(&self, body: &Node, is_list: bool) -> String {
        let mut counts = [0u32; 9];
        let mut lines = Vec::new();
        let styles = body.child("lstStyle");
        for paragraph in body.all("p") {
            let own = paragraph.child("pPr");
            let level = own.number("lvl").unwrap_or(0usize).min(8);
            let mut line = Line::default();
            self.runs(paragraph, &mut line);
            let text = line.render();
            if text.trim().is_empty() {
                continue;
            }
            let settings = own
                .elements()
                .chain(styles.child(&format!("lvl{}pPr", level + 1)).elements());
            let bullet = settings
                .into_iter()
                .find(|node| matches!(node.name, "buNone" | "buChar" | "buAutoNum" | "buBlip"));
            counts[level + 1..].fill(0);
            counts[level] = if bullet.is_some_and(|node| node.name == "buAutoNum") {
                counts[level] + 1
            } else {
                0
            };
            let label = match bullet {
                Some(node) if node.name == "buAutoNum" => number(
                    &node.get("type"),
                    node.number("startAt")
                        .unwrap_or(1u32)
                        .saturating_add(counts[level] - 1),
                ),
                Some(node) if node.name != "buNone" => {
                    symbols::bullet(&own.child("buFont").get("typeface"), &node.get("char"))
                }
                None if is_list => "-".into(),
                _ => String::new(),
            };
            lines.push(format!(
                "{}{}",
                "  ".repeat(level),
                format!("{label} {}", text.trim()).trim_start()
            ));
        }
        lines.join("\n")
    }

    fn runs(&self, paragraph: &Node, line: &mut Line) {
        for run in paragraph.elements() {
            let format = run.child("rPr");
            let style = Style {
                hidden: false,
                struck: matches!(&*format.get("strike"), "sngStrike" | "dblStrike"),
                script: Script::raised(
                    format
                        .get("baseline")
                        .trim_end_matches('%')
                        .parse()
                        .unwrap_or(0.0),
                    1.0,
                ),
            };
            match run.name {
                "r" | "fld" => {
                    let text = run.child("t").text();
                    let text = unescape(&text);
                    let font = format.child("sym").get("typeface");
                    let is_symbol = |c| ('\u{F000}'..'\u{F100}').contains(&c);
                    let text: String = text
                        .chars()
                        .map(|c| {
                            if is_symbol(c) && !font.is_empty() {
                                symbols::glyph(&font, c.into())
                            } else {
                                c.into()
                            }
                        })
                        .collect();
                    let text = symbols::drawn(&format.child("latin").get("typeface"), &text);
                    line.push(
                        style,
                        &link(&text, self.address(format.child("hlinkClick"))),
                    );
                }
                "br" => line.plain("\n"),
                "m" => line.apart(style, &math::linear(run)),
                "AlternateContent" => self.runs(run.child("Choice"), line),
                name if name.ends_with("Pr") => {}
                _ => line.apart(style, &run.words()),
            }
        }
    }
}

/// Writes a number in a scheme such as `alphaLcParenR`.
fn number(scheme: &str, n: u32) -> String {
    const SYSTEMS: [(&str, &str); 6] = [
        ("alphaLc", "lowerLetter"),
        ("alphaUc", "upperLetter"),
        ("romanLc", "lowerRoman"),
        ("romanUc", "upperRoman"),
        ("circleNum", "decimalEnclosedCircle"),
        ("ea1", "chineseCounting"),
    ];
    let system = SYSTEMS
        .iter()
        .find(|(start, _)| scheme.starts_with(start))
        .map_or("", |found| found.1);
    let text = numerals::write(system, n);
    match scheme {
        _ if scheme.ends_with("ParenBoth") => format!("({text})"),
        _ if scheme.ends_with("ParenR") => format!("{text})"),
        _ if scheme.ends_with("Plain") => text,
        _ => format!("{text}."),
    }
}
