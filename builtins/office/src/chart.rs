//! A chart, as its titles and the data that it was last drawn from.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::package::Package;
use crate::sheet::format::Format;
use crate::text::mark;
use crate::xml::{self, Node};

/// Describes the chart in a part. A workbook's chart names its cells in place of repeating them.
pub fn describe(package: &Package, name: &str) -> Result<String> {
    if !package.has(name) {
        return Ok(mark("Chart", ""));
    }
    let source = package.source(name)?;
    let space = xml::parse(&source)?;
    let data = Data {
        by_reference: name.starts_with("xl/"),
        is_1904: space.child("date1904").switch() == Some(true),
    };
    let area = space.child("chart").child("plotArea");
    let mut lines = vec![title(space.child("chart").child("title"))];
    let mut kinds = Vec::new();
    for plot in area.elements() {
        kinds.extend(plot.name.strip_suffix("Chart"));
        let axis = title(plot.child("title"));
        if !axis.is_empty() {
            lines.push(format!("Axis: {axis}"));
        }
        lines.extend(plot.all("ser").map(|series| data.series(series)));
    }
    // The kinds of chart that came with Office 2016 keep their data apart from their series.
    for dimension in space
        .child("chartData")
        .all("data")
        .flat_map(Node::elements)
    {
        lines.push(
            data.points(dimension)
                .into_values()
                .collect::<Vec<_>>()
                .join("; "),
        );
    }
    lines.retain(|line| !line.is_empty());
    let kind = if kinds.is_empty() {
        "Chart".into()
    } else {
        format!("Chart ({})", kinds.join(", "))
    };
    Ok(mark(&kind, &lines.join("\n")))
}

fn title(node: &Node) -> String {
    let paragraphs = node.child("tx").find_all("p").into_iter();
    let typed = paragraphs.map(|p| {
        p.find_all("t")
            .into_iter()
            .map(Node::text)
            .collect::<String>()
    });
    typed
        .chain([node.find("v").words()])
        .collect::<Vec<_>>()
        .join(" ")
        .trim()
        .into()
}

struct Data {
    by_reference: bool,
    is_1904: bool,
}

impl Data {
    fn series(&self, series: &Node) -> String {
        let either = |a, b| {
            if series.child(a).exists() {
                series.child(a)
            } else {
                series.child(b)
            }
        };
        let (labels, values) = (either("cat", "xVal"), either("val", "yVal"));
        let name = [
            series.child("tx").find("v").words(),
            series.child("tx").words(),
            "Series".into(),
        ];
        let name = name
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or_default();
        let cells = values.find("f").text();
        if !cells.is_empty() && (self.by_reference || !values.find("pt").exists()) {
            return match &*labels.find("f").text() {
                "" => format!("{name}: {cells}"),
                labels => format!("{name}: {cells} by {labels}"),
            };
        }
        let (labels, sizes) = (self.points(labels), self.points(series.child("bubbleSize")));
        let mut values = self.points(values);
        for index in labels.keys() {
            values.entry(*index).or_insert_with(|| "(none)".into());
        }
        let point = |(index, value): (&u32, &String)| {
            let label = labels
                .get(index)
                .map_or(String::new(), |label| format!("{label} = "));
            let size = sizes
                .get(index)
                .map_or(String::new(), |size| format!(" (size {size})"));
            format!("{label}{value}{size}")
        };
        format!(
            "{name}: {}",
            values.iter().map(point).collect::<Vec<_>>().join("; ")
        )
    }

    /// Gives values by their index. Where labels have several levels, the outer ones come first.
    fn points(&self, data: &Node) -> BTreeMap<u32, String> {
        let format = Format::new(&data.find("formatCode").text());
        let mut points = BTreeMap::<u32, String>::new();
        for point in data.find_all("pt") {
            let mut text = point.words();
            if let Some(date) = text
                .parse()
                .ok()
                .and_then(|serial| format.date(serial, self.is_1904))
            {
                text = date;
            }
            let known = points.entry(point.number("idx").unwrap_or(0)).or_default();
            *known = if known.is_empty() {
                text
            } else {
                format!("{text} / {known:.200}")
            };
        }
        points
    }
}
