package refusal

import "regexp"

// The patterns match an error's code and message, in lower case. The test of this package has
// a provider's own message for each.

var (
	notWord    = regexp.MustCompile(`\W+`)
	webAddress = regexp.MustCompile(`https?://[^\s"]+`)

	toolSchema = regexp.MustCompile(`invalid schema for function|tools\.\d+\.(custom\.)?input_schema|function_declarations\[\d+\]|` +
		`tools\[\d+\]\.(function\.)?(parameters|description)`)
	// overRate is a request larger than a whole minute's allowance, which no wait will help.
	overRate = regexp.MustCompile(`request too large for .*tokens per min`)
	// spent is an allowance that is gone for the day or the month, though it is reported as a rate.
	spent = regexp.MustCompile(`insufficient_quota|spend_limit|usage_limit|billing_hard_limit|perday|, limit: 0\b`)
	quota = regexp.MustCompile(`insufficient[_ ](quota|balance)|billing|\bcredits?\b|credit_balance|api usage limits|余额不足|额度不足|欠费`)
	auth  = regexp.MustCompile(`authentication|unauthorized|(invalid|incorrect)[_ ]api[_ ]key|api key not valid|valid api key|未授权`)
	busy  = regexp.MustCompile(`server (is )?busy|overloaded|rate[_ ]limit|resource_exhausted|throttl|please wait before|服务繁忙`)

	parameter = regexp.MustCompile(`unsupported|not support|not permitted|not allowed|unrecognized|unknown (parameter|name|field|variant)|` +
		`extra_forbidden|invalid[_ ](value|parameter)|must be verified|only .{0,40}(supported|allowed)|` +
		`max_(completion_|output_)?tokens|temperature|top_p|thinking|reasoning|anthropic-beta`)
)

// aboutTheRequest is in order: a message may have the words of a later rule too.
var aboutTheRequest = []struct {
	kind  Kind
	words *regexp.Regexp
}{
	{Endpoint, regexp.MustCompile(`(use|in) /?v1/responses`)},
	{TooManyTools, regexp.MustCompile(`tools'?: array too long|too long - 'tools'|too many (tools|functions)|` +
		`(at most|maximum of|more than|limit of) \d+ (tools|function)|maximum (number of )?tools|'tools' ?: maximum number`)},
	{Signature, regexp.MustCompile("invalid .?signature|thought.?signature|encrypted.content|`(redacted_)?thinking` blocks|" +
		"invalid `data` in|required 'reasoning' item|its required following item|item with id 'rs_|" +
		"property 'reasoning(_content)?' is unsupported")},
	{TooLong, regexp.MustCompile(`context[_ ](length|window|size|limit)|(prompt|input) (is )?too long|too many (input )?tokens|` +
		`reduce the length|input token count|input tokens exceed|token limit|range of input length|maximum (input|prompt) length|` +
		`maximum model length|string too long|prompt exceeds max length|超长`)},
	{Filtered, regexp.MustCompile(`content[_ ](filter|policy|management policy)|responsibleaipolicy|content exists risk|data_?inspection_?failed|` +
		`invalid_prompt|safety system|prohibited_content|considered high risk|敏感`)},
	{Picture, regexp.MustCompile(`\bimages?\b|image_|_image|multimodal|\bvision\b|too much media|while downloading|unable to download|图片`)},
	{Alternation, regexp.MustCompile(`must alternate|successive user or assistant|unexpected role 'user' after`)},
	{NoTools, regexp.MustCompile(`not support (tools|function call)|support tool use|enable-auto-tool-choice|requires --jinja`)},
	{NoModel, regexp.MustCompile(`model_not_found|model not exist|invalid model`)},
}

// toolReferences find the name or the place of each tool that is refused. The first that matches counts.
var toolReferences = []*regexp.Regexp{
	regexp.MustCompile(`for function '([^']+)'`),
	regexp.MustCompile(`function_declarations\[(\d+)\]`),
	regexp.MustCompile(`tools[.\[](\d+)`),
}

// limits find the number in a refusal. The first that matches counts.
var limits = map[Kind][]*regexp.Regexp{
	TooLong: {
		regexp.MustCompile(`\(tpm\): limit (\d+)`),
		regexp.MustCompile(`\d+(?: tokens)? > (\d+)`),
		regexp.MustCompile(`(?:context (?:length|window|size)|tokens allowed|configured limit|token limit|(?:input|prompt|model) length|limit is)` +
			`(?: is| of|:)?(?: only)? ?\(?(\d[\d,]*)`),
		regexp.MustCompile(`with (\d+) maximum context length`),
		regexp.MustCompile(`input length should be \[1, (\d+)\]`),
	},
	TooManyTools: {regexp.MustCompile(`(?:maximum length|at most|maximum of|more than|limit of|maximum is|items is|limit is) (\d+)`)},
	Schema:       {regexp.MustCompile(`description': string too long.*maximum length (\d+)`)},
	Busy:         {regexp.MustCompile(`input_token_count, limit: (\d+)`)},
	Parameter: {
		regexp.MustCompile(`max_\w*tokens: \d+ > (\d+)`),
		regexp.MustCompile(`at most (\d+) completion tokens`),
		regexp.MustCompile(`max_\w*tokens.*(?:\[1, |less than or equal to .?)(\d+)`),
	},
}
