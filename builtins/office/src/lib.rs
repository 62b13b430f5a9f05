//! The guest that writes the text of Word, PowerPoint and spreadsheet files.
//!
//! Every reader keeps one rule: the text means what the document means, and what it can't show
//! is named in square brackets.

mod chart;
mod compound;
mod drawing;
mod error;
mod inline;
mod math;
mod numerals;
mod package;
mod sheet;
mod slides;
mod symbols;
mod text;
mod word;
mod xml;

use std::io::Read;

use deerflow_pdk::{Call, Config, FileAccess, Permissions, Plugin, fs};

use compound::Compound;
use error::{Error, Result, damaged, refused};
use package::Package;
use text::Text;

const MACROS: &str = "[The file has macros, which are not shown.]";

deerflow_pdk::export!(plugin);

fn plugin(_: &Config) -> deerflow_pdk::Result<Plugin> {
    Ok(Plugin::new("deerflow.office", "Office")
        .enabled(true)
        .permissions(Permissions {
            files: Some(FileAccess::Write),
            ..Default::default()
        })
        .tool("convert", "Writes a document's text.", convert))
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Convert {
    path: String,
    /// Where the text goes.
    text: String,
}

/// An answer, whose text says what is wrong with the document.
#[derive(serde::Serialize)]
struct Reply {
    text: String,
    error: bool,
}

fn convert(_: &Call, request: Convert) -> deerflow_pdk::Result<Reply> {
    let mut file = Vec::with_capacity(fs::metadata(&request.path)?.len as usize);
    fs::File::open(&request.path)?.read_to_end(&mut file)?;
    let extension = request
        .path
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let written = if extension == "xls" && is_text(&file) {
        save(&request.text, &file)
    } else {
        read(file).and_then(|text| save(&request.text, text.as_bytes()))
    };
    let text = match written {
        Ok(()) => String::new(),
        Err(Error::Refused(why)) => why,
        Err(Error::Damaged(why)) => {
            format!("it is damaged, or is not a .{extension} file ({why:.200})")
        }
    };
    let error = !text.is_empty();
    if error {
        _ = fs::remove_file(&request.text); // There may be none.
    }
    Ok(Reply { text, error })
}

/// Many programs export HTML or tab-separated text under the name of an xls file.
fn is_text(file: &[u8]) -> bool {
    let is_table = file.iter().any(|byte| b"<\t\n".contains(byte));
    is_table && (encoding_rs::Encoding::for_bom(file).is_some() || !file.contains(&0))
}

fn save(path: &str, text: &[u8]) -> Result<()> {
    let (folder, _) = path.rsplit_once('/').unwrap_or_default();
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(path, text))
        .map_err(|_| refused("there is no room for the text among the conversation's files"))
}

/// Chooses a reader by what the file holds, since its name may be wrong.
fn read(file: Vec<u8>) -> Result<String> {
    let mut text = Text::default();
    match file[..] {
        [0xD0, 0xCF, 0x11, 0xE0, ..] => sheet::xls::read(&workbook_stream(&file)?, &mut text)?,
        [0x09, 0x00 | 0x02 | 0x04 | 0x08, ..] => sheet::xls::read(&file, &mut text)?,
        _ => read_package(&Package::open(file)?, &mut text)?,
    }
    Ok(text.finish())
}

fn read_package(package: &Package, text: &mut Text) -> Result<()> {
    if package.has("META-INF/manifest.xml") && package.has("content.xml") {
        return sheet::ods::read(package, text);
    }
    let top = package.part("")?;
    let main = top
        .related("officeDocument")
        .next()
        .ok_or_else(|| damaged("it has no main part"))?;
    let main = package.part(main)?;
    match main.name.to_lowercase().split_once('/') {
        Some(("word", _)) => word::read(&main, text)?,
        Some(("ppt", _)) => slides::read(&main, text)?,
        Some(("xl", name)) if name.ends_with(".bin") => sheet::xlsb::read(&main, text)?,
        Some(("xl", _)) => sheet::xlsx::read(&main, text)?,
        _ => return Err(damaged(format!("its main part is {}", main.name))),
    }
    if main.related("vbaProject").next().is_some() {
        text.block(MACROS)?;
    }
    Ok(())
}

/// Gives the workbook in a compound file, which also holds Office's older and encrypted formats.
fn workbook_stream(file: &[u8]) -> Result<Vec<u8>> {
    let compound = Compound::open(file)?;
    match ["Workbook", "Book"]
        .into_iter()
        .find(|name| compound.has(name))
    {
        Some(name) => compound.stream(name),
        None if compound.has("EncryptedPackage") => Err(error::password()),
        None => Err(refused(
            "it is in an old format such as .doc or .ppt; save it as .docx or .pptx",
        )),
    }
}
