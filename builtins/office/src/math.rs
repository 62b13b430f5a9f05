//! Office's equations, written on one line.

use crate::inline::is_token;
use crate::xml::Node;

/// Writes the elements within a node in a row. A structure such as a fraction is kept apart from
/// its neighbours, so that 3 and a half does not become 31/2.
pub fn linear(node: &Node) -> String {
    let (mut text, mut after_structure) = (String::new(), false);
    for child in node.elements() {
        let piece = element(child);
        if piece.is_empty() {
            continue;
        }
        let is_structure = !matches!(child.name, "r" | "t" | "d" | "ins");
        let is_open = |c: char| c.is_alphanumeric() || c == ')';
        let touches =
            text.ends_with(is_open) && piece.starts_with(|c: char| c.is_alphanumeric() || c == '(');
        if touches && (is_structure || after_structure) {
            text.push(' ');
        }
        let is_factor = child.name == "f" && text.ends_with(['/', '^', '_', '÷']);
        text += &if is_factor {
            format!("({piece})")
        } else {
            piece
        };
        after_structure = is_structure;
    }
    text
}

fn element(node: &Node) -> String {
    let part = |name| linear(node.child(name));
    let operand = |name| group(part(name));
    let script = |sign, name| {
        Some(operand(name))
            .filter(|text| !text.is_empty())
            .map_or(String::new(), |text| format!("{sign}{text}"))
    };
    let join =
        |node: &Node, name, between| node.all(name).map(linear).collect::<Vec<_>>().join(between);
    let properties = node.elements().find(|child| child.name.ends_with("Pr"));
    let setting = |name, default: &str| match properties.map(|all| all.child(name)) {
        Some(setting) if setting.exists() => setting.get("val").into_owned(),
        _ => default.into(),
    };
    match node.name {
        "t" => node.text().into(),
        "f" if setting("type", "") == "noBar" => {
            format!("{} choose {}", operand("num"), operand("den"))
        }
        "f" => format!("{}/{}", operand("num"), operand("den")),
        "sSup" | "sSub" | "sSubSup" => operand("e") + &script('_', "sub") + &script('^', "sup"),
        "sPre" => format!(
            "({}{}){}",
            script('_', "sub"),
            script('^', "sup"),
            operand("e")
        ),
        "limLow" => part("e") + &script('_', "lim"),
        "limUpp" => part("e") + &script('^', "lim"),
        "rad" => match part("deg").as_str() {
            "" => format!("sqrt({})", part("e")),
            degree => format!("({})^(1/{})", part("e"), group(degree.into())),
        },
        "nary" => format!(
            "{}{}{} {}",
            setting("chr", "∫"),
            script('_', "sub"),
            script('^', "sup"),
            operand("e")
        ),
        "d" => {
            setting("begChr", "(")
                + &join(node, "e", &setting("sepChr", "|"))
                + &setting("endChr", ")")
        }
        "func" => format!("{}{}", part("fName"), parenthesized(part("e"))),
        "acc" => operand("e") + &setting("chr", "\u{302}"),
        "bar" if setting("pos", "bot") == "top" => format!("overline({})", part("e")),
        "bar" => format!("underline({})", part("e")),
        "m" => format!(
            "[{}]",
            node.all("mr")
                .map(|row| join(row, "e", ", "))
                .collect::<Vec<_>>()
                .join("; ")
        ),
        "eqArr" => join(node, "e", "; "),
        "oMathPara" => join(node, "oMath", "; "),
        "r" if node
            .all("rPr")
            .any(|format| format.child("strike").switch() == Some(true)) =>
        {
            format!("~~{}~~", linear(node))
        }
        "borderBox"
            if properties.is_some_and(|all| {
                all.elements()
                    .any(|p| p.name.starts_with("strike") && p.switch() == Some(true))
            }) =>
        {
            format!("~~{}~~", part("e"))
        }
        "phant" if matches!(setting("show", "1").as_str(), "0" | "off" | "false") => String::new(),
        "del" | "moveFrom" => String::new(),
        name if name.ends_with("Pr") => String::new(),
        _ if node.elements().next().is_none() => node.words(),
        _ => linear(node),
    }
}

/// Puts parentheses around all but a number or a single sign. Letters side by side are a product.
fn group(text: String) -> String {
    let is_product = text.chars().filter(|c| c.is_alphabetic()).count() > 1;
    if is_token(&text) && !is_product {
        text
    } else {
        parenthesized(text)
    }
}

fn parenthesized(text: String) -> String {
    let mut depth = 0;
    let close = text.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    if text.starts_with('(') && close == Some(text.len() - 1) {
        text
    } else {
        format!("({text})")
    }
}

/// Gives an equation, which is the content of `node`.
pub fn equation(node: &Node) -> String {
    element(node)
}
