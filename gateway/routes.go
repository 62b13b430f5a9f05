package gateway

const (
	threadPath = "/api/threads/:thread_id"
	runPath    = threadPath + "/runs/:run_id"
)

// addRoutes is the whole API. Each route names who may call it.
func (s *Server) addRoutes() {
	s.route("GET", "/health", probes, health)
	s.route("GET", "/ready", probes, s.ready)
	s.route("GET", "/metrics", admins, s.metrics)
	s.addWorkspaceRoutes()
	s.route("GET", "/api/openapi.json", anyone, serveOpenAPI)

	s.route("GET", "/api/v1/auth/setup-status", anyone, s.setupStatus)
	s.route("POST", "/api/v1/auth/initialize", anyone, s.initialize)
	s.route("POST", "/api/v1/auth/register", anyone, s.register)
	s.route("POST", "/api/v1/auth/login/local", anyone, s.login)
	s.route("GET", ssoPath+"/start", anyone, s.startSSO)
	s.route("GET", ssoPath+"/callback", anyone, s.finishSSO)
	s.route("POST", "/api/v1/auth/logout", anyone, s.logout)
	s.route("GET", "/api/v1/auth/me", users, me)
	s.route("GET", "/api/v1/auth/tokens", users, s.listTokens)
	s.route("POST", "/api/v1/auth/tokens", users, s.createToken)
	s.route("DELETE", "/api/v1/auth/tokens/:token_id", users, s.revokeToken)

	s.route("GET", "/api/plugins", pluginUsers, s.listPlugins)
	s.route("GET", "/api/plugins/modules/:module/:file", pluginUsers, s.pluginModule)
	s.route("GET", "/api/plugins/:namespace/assets/:revision/*path", pluginUsers, s.pluginAsset)
	s.route("POST", "/api/plugins/:namespace/actions/:name", pluginUsers, s.pluginAction)
	s.route("POST", "/mcp", users, s.serveMCP)

	s.route("POST", "/api/assistants/search", users, s.searchAssistants)
	s.route("GET", "/api/assistants/:assistant_id", users, s.getAssistant)

	s.route("POST", "/api/threads", users, s.createThread)
	s.route("POST", "/api/threads/search", users, s.searchThreads)
	s.route("POST", "/api/threads/count", users, s.countThreads)
	s.route("GET", threadPath, threadOwner, s.weighed(readsState, s.getThread))
	s.route("PATCH", threadPath, threadOwner, s.weighed(readsState, s.patchThread))
	s.route("DELETE", threadPath, threadOwner, s.deleteThread)
	s.route("GET", threadPath+"/state", threadOwner, s.weighed(readsState, s.getState))
	s.route("POST", threadPath+"/state", threadOwner, s.weighed(changesThread, s.updateState))
	s.route("GET", threadPath+"/state/:checkpoint_id", threadOwner, s.weighed(readsHistory, s.getState))
	s.route("POST", threadPath+"/state/checkpoint", threadOwner, s.weighed(readsHistory, s.getStateAt))
	s.route("GET", threadPath+"/messages/page", threadOwner, s.weighed(readsState, s.messagesPage))
	s.route("POST", threadPath+"/history", threadOwner, s.weighed(readsHistory, s.history))
	s.route("POST", threadPath+"/compact", threadOwner, s.weighed(readsState, s.compact))

	// These find the thread themselves: it may be made on demand, or be temporary.
	for _, parent := range []string{"/api", threadPath} {
		s.route("POST", parent+"/runs", users, s.weighed(changesThread, s.createRun))
		s.route("POST", parent+"/runs/stream", users, s.weighed(changesThread, s.streamRun))
		s.route("POST", parent+"/runs/wait", users, s.weighed(changesThread, s.waitRun))
	}
	s.route("GET", threadPath+"/runs", threadOwner, s.listRuns)
	s.route("GET", runPath, users, s.getRun)
	s.route("DELETE", runPath, users, s.deleteRun)
	s.route("POST", runPath+"/cancel", users, s.cancelRun)
	s.route("GET", runPath+"/join", users, s.weighed(readsState, s.joinRun))
	s.route("GET", runPath+"/stream", users, s.weighed(readsState, s.joinStream))
	s.route("POST", runPath+"/stream", users, s.weighed(readsState, s.joinStream))

	s.route("POST", threadPath+"/uploads", threadOwner, s.upload)
	s.route("GET", threadPath+"/uploads/list", threadOwner, s.listUploads)
	s.route("DELETE", threadPath+"/uploads/:name", threadOwner, s.deleteUpload)
	s.route("GET", threadPath+"/artifacts/*path", threadOwner, s.artifact)

	s.route("GET", "/api/memory", users, s.onMemory(s.getMemory))
	s.route("DELETE", "/api/memory", users, s.onMemory(s.clearMemory))
	s.route("GET", "/api/memory/export", users, s.onMemory(s.getMemory))
	s.route("POST", "/api/memory/reload", users, s.onMemory(s.getMemory)) // nothing is cached
	s.route("POST", "/api/memory/import", users, s.onMemory(s.importMemory))
	s.route("POST", "/api/memory/facts", users, s.onMemory(s.addFact))
	s.route("PATCH", "/api/memory/facts/:fact_id", users, s.onMemory(s.updateFact))
	s.route("DELETE", "/api/memory/facts/:fact_id", users, s.onMemory(s.deleteFact))

	s.route("GET", "/api/models", users, s.listModels)
	s.route("GET", "/api/models/*name", users, s.getModel)
	s.route("GET", "/api/skills", users, s.listSkills)
	s.route("GET", "/api/skills/:name", users, s.getSkill)
	s.route("PUT", "/api/skills/:name", admins, s.switchSkill)
	s.route("GET", "/api/mcp/config", admins, s.getMCP)
	s.route("PUT", "/api/mcp/config", admins, s.putMCP)
}
