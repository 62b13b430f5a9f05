use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::field::kind_of;
use crate::{Call, Error, Field, Handler, Permissions, Result, host};

/// All that a plugin offers and asks for. The host checks it when it loads the bundle, as does
/// `deerflow plugin validate`.
#[derive(Default, Serialize)]
#[must_use]
pub struct Plugin {
    api_version: u32,
    namespace: String,
    title: String,
    description: String,
    version: String,
    enabled: Value,
    fields: Vec<Field>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frontend: Option<Frontend>,
    backend: Vec<Handler>,
    tools: Vec<Handler>,
    pub(crate) hooks: Vec<Handler>,
    pub(crate) jobs: Vec<Handler>,
    pub(crate) webhooks: Vec<Handler>,
    data_version: u32,
    #[serde(skip)]
    migration: Option<Handler>,
    permissions: Permissions,
}

impl Plugin {
    /// Starts a plugin. The namespace is its unique name, like `acme.notes`: it is part of its
    /// URLs and tool names, and its stored data belongs to it. The title is for people.
    pub fn new(namespace: &str, title: &str) -> Self {
        let (namespace, title) = (namespace.into(), title.into());
        Self {
            api_version: 1,
            data_version: 1,
            namespace,
            title,
            enabled: false.into(),
            ..Self::default()
        }
    }

    /// Sets the text on the plugin's card.
    pub fn description(mut self, description: &str) -> Self {
        self.description = description.into();
        self
    }

    /// Sets the plugin's own version, usually `env!("CARGO_PKG_VERSION")`.
    pub fn version(mut self, version: &str) -> Self {
        self.version = version.into();
        self
    }

    /// Sets the switch that lets handlers run. It is off by default, and the operator's
    /// `config.enabled` replaces it.
    pub fn enabled(mut self, enabled: bool) -> Self {
        self.enabled = enabled.into();
        self
    }

    /// Adds a setting.
    pub fn field(mut self, field: Field) -> Self {
        self.fields.push(field);
        self
    }

    /// Sets the browser code.
    pub fn frontend(mut self, frontend: Frontend) -> Self {
        self.frontend = Some(frontend);
        self
    }

    /// Sets the powers asked of the operator.
    pub fn permissions(mut self, permissions: Permissions) -> Self {
        self.permissions = permissions;
        self
    }

    /// Adds a [`Handler::action`].
    pub fn action<In, Out>(
        self,
        name: &str,
        run: impl Fn(&Call, In) -> Result<Out> + 'static,
    ) -> Self
    where
        In: DeserializeOwned + JsonSchema,
        Out: Serialize,
    {
        self.handler(Handler::action(name, run))
    }

    /// Adds a [`Handler::tool`].
    pub fn tool<In, Out>(
        self,
        name: &str,
        description: &str,
        run: impl Fn(&Call, In) -> Result<Out> + 'static,
    ) -> Self
    where
        In: DeserializeOwned + JsonSchema,
        Out: Serialize,
    {
        self.handler(Handler::tool(name, description, run))
    }

    /// Adds an action, or a tool with options.
    pub fn handler(mut self, handler: Handler) -> Self {
        if handler.is_tool() {
            &mut self.tools
        } else {
            &mut self.backend
        }
        .push(handler);
        self
    }

    /// Raises the version of what the plugin stores above 1. `migrate` is given the version of one
    /// user's data, which may be several back, and must bring it to this one. It runs before their
    /// first call, in a commit of its own, unless they have no data. If it fails, so does that call.
    pub fn data_version(
        mut self,
        version: u32,
        migrate: impl Fn(&Call, u32) -> Result<()> + 'static,
    ) -> Self {
        #[derive(serde::Deserialize)]
        struct Versions {
            from: u32,
        }
        self.data_version = version;
        self.migration = Some(Handler::new("migrate", move |call| {
            let versions: Versions = serde_json::from_slice(&host::input())?;
            migrate(call, versions.from).map(|()| b"null".into())
        }));
        self
    }

    /// Applies the operator's config, and gives the declaration.
    pub(crate) fn declare(&mut self, config: &Config) -> Result<Vec<u8>> {
        for action in &self.backend {
            if let Some(rule) = action.unchecked {
                return Err(Error::failed(format!(
                    "the input of the action {} has the rule `{rule}`, which is checked only for a tool; \
                     remove it and check in the handler, or for a type that checks itself write #[schemars(with = \"String\")]",
                    action.name
                )));
            }
        }
        config.replace("enabled", &mut self.enabled)?;
        for field in &mut self.fields {
            config.replace(&field.key, &mut field.default)?;
        }
        Ok(serde_json::to_vec(self)?)
    }

    /// Finds the handler for the host's `kind/name`.
    pub(crate) fn find(&self, route: &str) -> Option<&Handler> {
        let (kind, name) = route.split_once('/')?;
        let handlers = match kind {
            "action" => &self.backend,
            "tool" => &self.tools,
            "hook" => &self.hooks,
            "job" => &self.jobs,
            "webhook" => &self.webhooks,
            "migrate" => self.migration.as_slice(),
            _ => return None,
        };
        handlers.iter().find(|handler| handler.name == name)
    }
}

/// The operator's private `config` for the plugin.
pub struct Config(pub(crate) Value);

impl Config {
    /// Decodes the value of a key, if the operator gave one.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let value = self.0.get(key).map(T::deserialize).transpose();
        value.map_err(|error| Error::failed(format!("{key}: {error}, in the plugin's config")))
    }

    fn replace(&self, key: &str, declared: &mut Value) -> Result<()> {
        let kind = kind_of(declared);
        match self.0.get(key) {
            Some(value) if kind_of(value) == kind => *declared = value.clone(),
            Some(_) => {
                return Err(Error::failed(format!(
                    "{key}: expected {kind}, in the plugin's config"
                )));
            }
            None => {}
        }
        Ok(())
    }
}

/// A plugin's browser module.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Frontend {
    module: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    manifest: Option<String>,
    public_fields: Vec<String>,
}

impl Frontend {
    /// Declares the files that the bundle's `ui_manifest.json` lists. `module` is the identifier
    /// in the entry's default export, like `notes.v1`.
    pub fn assets(module: &str) -> Self {
        Self {
            module: module.into(),
            ..Self::default()
        }
    }

    /// Declares one self-contained ES module, usually from `include_str!`.
    pub fn inline(module: &str, code: &str) -> Self {
        Self {
            code: Some(code.into()),
            ..Self::assets(module)
        }
    }

    /// Names another manifest in the bundle.
    pub fn manifest(mut self, path: &str) -> Self {
        self.manifest = Some(path.into());
        self
    }

    /// Lets the browser read a setting.
    pub fn public_field(mut self, key: &str) -> Self {
        self.public_fields.push(key.into());
        self
    }
}
