//! The numbers of lists, in the systems that Word names.

/// Writes a number in a system. One that is unknown, or can't hold the number, gives digits.
pub fn write(system: &str, n: u32) -> String {
    let nth = |all: &str| {
        all.chars()
            .nth((n as usize).checked_sub(1)?)
            .map(String::from)
    };
    let written = match system {
        "none" => Some(String::new()),
        "decimalZero" => Some(format!("{n:02}")),
        "upperRoman" => roman(n),
        "lowerRoman" => roman(n).map(|text| text.to_lowercase()),
        "upperLetter" => letters(n),
        "lowerLetter" => letters(n).map(|text| text.to_lowercase()),
        "ordinal" | "ordinalText" => Some(ordinal(n)),
        "chineseCounting"
        | "chineseCountingThousand"
        | "japaneseCounting"
        | "taiwaneseCounting"
        | "taiwaneseCountingThousand" => chinese(n, "零一二三四五六七八九十百千").map(|text| {
            text.strip_prefix("一十")
                .map_or(text.clone(), |rest| format!("十{rest}"))
        }),
        "chineseLegalSimplified" => chinese(n, "零壹贰叁肆伍陆柒捌玖拾佰仟"),
        "ideographLegalTraditional" => chinese(n, "零壹貳參肆伍陸柒捌玖拾佰仟"),
        "ideographTraditional" => nth("甲乙丙丁戊己庚辛壬癸"),
        "ideographZodiac" => nth("子丑寅卯辰巳午未申酉戌亥"),
        "ideographDigital" | "ideographEnclosedCircle" => nth("一二三四五六七八九"),
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => nth("①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"),
        "decimalEnclosedParen" => Some(format!("({n})")),
        "decimalEnclosedFullstop" => Some(format!("{n}.")),
        "russianLower" => nth("абвгдежзиклмнопрстуфхцчшщыэюя"),
        "russianUpper" => nth("АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ"),
        "aiueo" | "aiueoFullWidth" => nth("アイウエオカキクケコサシスセソタチツテト"),
        "iroha" | "irohaFullWidth" => nth("イロハニホヘトチリヌルヲワカヨタレソツネ"),
        "ganada" => nth("가나다라마바사아자차카타파하"),
        _ => None,
    };
    written.unwrap_or_else(|| n.to_string())
}

fn roman(n: u32) -> Option<String> {
    const DIGITS: [[&str; 10]; 3] = [
        ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"],
        ["", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX", "XC"],
        ["", "C", "CC", "CCC", "CD", "D", "DC", "DCC", "DCCC", "CM"],
    ];
    let n = n as usize;
    (1..4000).contains(&n).then(|| {
        "M".repeat(n / 1000) + DIGITS[2][n / 100 % 10] + DIGITS[1][n / 10 % 10] + DIGITS[0][n % 10]
    })
}

/// After Z, Word goes on with AA, BB and CC.
fn letters(n: u32) -> Option<String> {
    (1..=780).contains(&n).then(|| {
        char::from(b'A' + ((n - 1) % 26) as u8)
            .to_string()
            .repeat(n.div_ceil(26) as usize)
    })
}

fn ordinal(n: u32) -> String {
    match (n % 10, n % 100) {
        (_, 11..=13) | (0 | 4.., _) => format!("{n}th"),
        (1, _) => format!("{n}st"),
        (2, _) => format!("{n}nd"),
        _ => format!("{n}rd"),
    }
}

/// `signs` are the ten digits, and then ten, a hundred and a thousand.
fn chinese(n: u32, signs: &str) -> Option<String> {
    let signs: Vec<char> = signs.chars().collect();
    let mut text = String::new();
    for place in (0..4).rev() {
        let rest = n % 10u32.pow(place + 1);
        match rest / 10u32.pow(place) {
            0 if rest > 0 && !text.is_empty() && !text.ends_with(signs[0]) => text.push(signs[0]),
            0 => {}
            digit => {
                text.push(signs[digit as usize]);
                text.extend((place > 0).then(|| signs[9 + place as usize]));
            }
        }
    }
    (1..10_000).contains(&n).then_some(text)
}
