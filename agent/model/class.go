package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"unicode"
)

const (
	useOpenAI    = "openai"
	useAnthropic = "anthropic"
	useScripted  = "scripted"
)

// A class is what a value of "use" stands for.
type class struct {
	protocol string
	baseURL  string // empty where there is no one provider
	urlVar   string // the variable that replaces baseURL
	keyVar   string // the variable that holds the key for that address
	version  string // added to an address that lacks it
	ollama   bool
}

var (
	openAIClass    = class{protocol: useOpenAI, baseURL: "https://api.openai.com/v1", urlVar: "OPENAI_BASE_URL", keyVar: "OPENAI_API_KEY"}
	anthropicClass = class{protocol: useAnthropic, baseURL: "https://api.anthropic.com", urlVar: "ANTHROPIC_BASE_URL", keyVar: "ANTHROPIC_API_KEY"}
	deepSeekClass  = class{protocol: useOpenAI, baseURL: "https://api.deepseek.com/v1", urlVar: "DEEPSEEK_API_BASE", keyVar: "DEEPSEEK_API_KEY"}
	// A key for one of these was not issued by OpenAI, so must not default to going there.
	compatibleClass = class{protocol: useOpenAI}
)

var classes = map[string]class{
	useOpenAI:    openAIClass,
	useAnthropic: anthropicClass,
	useScripted:  {protocol: useScripted},

	"langchain_openai:ChatOpenAI":                          openAIClass,
	"deerflow.models.patched_openai:PatchedChatOpenAI":     openAIClass,
	"langchain_deepseek:ChatDeepSeek":                      deepSeekClass,
	"deerflow.models.patched_deepseek:PatchedChatDeepSeek": deepSeekClass,
	"deerflow.models.vllm_provider:VllmChatModel":          compatibleClass,
	"deerflow.models.patched_mimo:PatchedChatMiMo":         compatibleClass,
	"deerflow.models.patched_minimax:PatchedChatMiniMax":   compatibleClass,
	"deerflow.models.patched_stepfun:PatchedChatStepFun":   compatibleClass,
	"deerflow.models.mindie_provider:MindIEChatModel":      compatibleClass,
	"langchain_anthropic:ChatAnthropic":                    anthropicClass,
	"deerflow.models.claude_provider:ClaudeChatModel":      anthropicClass,

	"langchain_ollama:ChatOllama": {protocol: useOpenAI, baseURL: "http://localhost:11434", version: "/v1", ollama: true},
	"langchain_google_genai:ChatGoogleGenerativeAI": {
		protocol: useOpenAI, baseURL: "https://generativelanguage.googleapis.com", keyVar: "GEMINI_API_KEY", version: "/v1beta/openai",
	},
}

// address gives the base URL and the key. A key from the environment goes only
// to the address that the environment pairs it with.
func (k class) address(c Config) (base *url.URL, key string, err error) {
	getenv := c.Getenv
	if getenv == nil {
		getenv = os.Getenv
	}
	ambient := k.normalize(cmp.Or(getenv(k.urlVar), k.baseURL))
	raw := cmp.Or(k.normalize(c.BaseURL), ambient)
	if raw == "" {
		return nil, "", fmt.Errorf("%s needs base_url", c.Use)
	}
	// The address is left out of these errors, since it can hold a password.
	base, err = url.Parse(raw + "/")
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, "", errors.New("base_url must be an address such as http://127.0.0.1:8080/v1")
	}
	if base.RawQuery != "" || base.Fragment != "" {
		return nil, "", errors.New("base_url cannot have a query or a fragment")
	}
	key = c.APIKey
	if key == "" && raw == ambient {
		key = getenv(k.keyVar)
	}
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, "", errors.New("api_key contains a line break or another control character")
	}
	return base, key, nil
}

// normalize gives an address the ending that the protocol adds its paths to.
func (k class) normalize(address string) string {
	address = strings.TrimRight(strings.TrimSpace(address), "/")
	switch {
	case address == "":
		return ""
	case k.protocol == useAnthropic:
		return strings.TrimSuffix(address, "/v1")
	}
	return strings.TrimSuffix(address, k.version) + k.version
}
