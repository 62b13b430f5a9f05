package app

import "github.com/deerflow-wasm/deerflow/hostfuncs"

// services are what this deployment does for a plugin's call.
func (a *App) services() hostfuncs.Services {
	return hostfuncs.Services{
		UserSecret: a.userSecret, TokenRejected: a.tokenRejected, WebhookURL: a.webhookURL, Model: a.askModel, Threads: pluginThreads{a},
	}
}
