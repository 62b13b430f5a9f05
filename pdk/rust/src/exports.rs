use std::cell::OnceCell;

use serde_json::Value;

use crate::host::{self, Block};
use crate::{Call, Config, Error, ErrorKind, Plugin, Result};

/// Makes the crate a plugin. It takes a `fn(&Config) -> Result<Plugin>`, which runs once, when
/// the plugin is loaded. An error stops the load.
#[macro_export]
macro_rules! export {
    ($make:expr) => {
        // Natively nothing is exported, so `cargo test` links without a host.
        #[allow(dead_code)]
        const _: () = {
            #[cfg_attr(target_family = "wasm", unsafe(export_name = "install"))]
            extern "C" fn deerflow_install() -> i32 {
                $crate::run_install($make)
            }

            #[cfg_attr(target_family = "wasm", unsafe(export_name = "invoke"))]
            extern "C" fn deerflow_invoke() -> i32 {
                $crate::run_invoke()
            }
        };
    };
}

thread_local! {
    static INSTALLED: OnceCell<Plugin> = const { OnceCell::new() };
}

#[doc(hidden)]
pub fn run_install(make: fn(&Config) -> Result<Plugin>) -> i32 {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload();
        let message = (message.downcast_ref::<&str>().copied())
            .or(message.downcast_ref::<String>().map(String::as_str))
            .unwrap_or_default();
        let place = panic.location().map(ToString::to_string);
        let text = format!("panic: {message}\n\tat {}", place.unwrap_or_default());
        Block::of(text).set_error();
        // SAFETY: no guest memory is touched.
        unsafe { wasi::proc_exit(1) }
    }));
    finish(install(make))
}

fn install(make: fn(&Config) -> Result<Plugin>) -> Result<Vec<u8>> {
    let mut input: Value = serde_json::from_slice(&host::input())?;
    let config = Config(input["config"].take());
    let mut plugin = make(&config)?;
    let declaration = plugin.declare(&config)?;
    INSTALLED.with(|cell| _ = cell.set(plugin));
    Ok(declaration)
}

#[doc(hidden)]
pub fn run_invoke() -> i32 {
    finish(INSTALLED.with(|cell| {
        let route = String::from_utf8(host::deerflow_handler().reply()?)?;
        let handler = cell.get().and_then(|plugin| plugin.find(&route));
        let handler =
            handler.ok_or_else(|| Error::failed(format!("the plugin has no handler {route}")))?;
        handler.run(&Call(())).inspect_err(Error::publish)
    }))
}

/// Hands the host an export's outcome, and gives its return code.
fn finish(outcome: Result<Vec<u8>>) -> i32 {
    match outcome {
        Ok(output) => {
            Block::of(output).set_output();
            0
        }
        Err(error) => {
            Block::of(error.to_string()).set_error();
            if error.kind() == ErrorKind::Invalid {
                2
            } else {
                1
            }
        }
    }
}
