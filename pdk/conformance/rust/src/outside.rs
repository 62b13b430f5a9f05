use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::time::Duration;

use deerflow_pdk::{Call, Request, Response, Result, fs, secret};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
pub struct Batch {
    requests: Vec<Wanted>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Wanted {
    url: String,
    post: Option<String>,
    token: bool,
    account: bool,
    no_redirect: bool,
}

impl Wanted {
    fn request(self) -> Request {
        let mut request = match self.post {
            Some(body) => Request::new("POST", self.url).body(body),
            None => Request::get(self.url),
        };
        if self.token {
            request = request.header("Authorization", format!("Bearer {}", secret("token")));
        }
        if self.account {
            request = request.header("Authorization", format!("Bearer {}", secret("account")));
        }
        if self.no_redirect {
            request = request.no_redirect();
        }
        request
            .header("Accept", "a")
            .header("Accept", "b")
            .timeout(Duration::from_secs(20))
    }
}

pub fn fetch(call: &Call, batch: Batch) -> Result<Vec<Value>> {
    let requests: Vec<_> = batch.requests.into_iter().map(Wanted::request).collect();
    let describe = |r: Response| {
        let (tag, body) = (
            r.header("x-tag").unwrap_or_default(),
            String::from_utf8_lossy(&r.body),
        );
        json!({"status": r.status, "url": r.url, "tag": tag, "body": body})
    };
    Ok(call
        .fetch_all(&requests)
        .into_iter()
        .map(|r| r.map_or_else(crate::fault, describe))
        .collect())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileOperation {
    r#do: String,
    path: String,
    text: Option<String>,
}

pub fn file(_: &Call, op: FileOperation) -> Result<Value> {
    on_file(&op.r#do, &op.path, &op.text.unwrap_or_default()).or_else(|error| match error.kind() {
        ErrorKind::NotFound => Ok(json!({"error": "not found"})),
        ErrorKind::PermissionDenied => Ok(json!({"error": "denied"})),
        ErrorKind::ReadOnlyFilesystem => Ok(json!({"error": "read-only"})),
        _ => Err(error.into()),
    })
}

fn on_file(action: &str, path: &str, text: &str) -> io::Result<Value> {
    Ok(match action {
        "write" => fs::write(path, text)?.into(),
        "append" => fs::File::append(path)?.write_all(text.as_bytes())?.into(),
        "mkdir" => fs::create_dir_all(path)?.into(),
        "rename" => fs::rename(path, text)?.into(),
        "remove" if fs::metadata(path)?.is_dir => fs::remove_dir(path)?.into(),
        "remove" => fs::remove_file(path)?.into(),
        "size" => {
            let size = fs::metadata(path)?.len;
            assert_eq!(fs::File::open(path)?.seek(SeekFrom::End(0))?, size);
            assert_eq!(fs::read(path)?.len() as u64, size);
            size.into()
        }
        // More names than one read of a folder gives.
        "crowd" => {
            ('一'..)
                .take(200)
                .try_for_each(|letter| fs::write(&format!("{path}/{text}{letter}"), ""))?;
            fs::read_dir(path)?.len().into()
        }
        "list" => fs::read_dir(path)?.into(),
        _ => fs::read_to_string(path)?.into(),
    })
}
