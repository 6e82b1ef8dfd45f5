package fakemodel

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// limitLasts is how long a usage limit says that it holds.
const limitLasts = 2 * time.Hour

func lifts() int64 { return time.Now().Add(limitLasts).Unix() }

func refuse(w http.ResponseWriter, a api, kind string) {
	status := http.StatusUnauthorized
	if kind == "limit" {
		status = http.StatusTooManyRequests
		w.Header().Set("Retry-After", fmt.Sprint(limitLasts.Seconds()))
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(lifts(), 10))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(a.refusal(status)))
}

func call(tool string, arguments object) reply { return reply{tool: tool, arguments: arguments} }

func openAIRefusal(status int) object {
	if status == http.StatusUnauthorized {
		return object{"error": object{"type": "invalid_request_error", "code": "invalid_api_key", "message": "The key is wrong"}}
	}
	return object{"error": object{"type": "usage_limit_reached", "message": "Nothing is left", "resets_at": lifts()}}
}

var apis = []api{anthropic, responses, google, chat}

// anthropic is spoken by claude.
var anthropic = api{
	path:   "/messages",
	result: regexp.MustCompile(`"type":"tool_result"`),
	shell:  func(command string) reply { return call("Bash", object{"command": command}) },
	write:  func(file, text string) reply { return call("Write", object{"file_path": file, "content": text + "\n"}) },
	read:   func(file string) reply { return call("Read", object{"file_path": file, "offset": 1450, "limit": 100}) },
	events: func(r reply) []object {
		block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.text}, "end_turn"
		if r.tool != "" {
			block = object{"type": "tool_use", "id": r.id, "name": r.tool, "input": object{}}
			delta, stop = object{"type": "input_json_delta", "partial_json": encode(r.arguments)}, "tool_use"
		}
		usage := object{"input_tokens": freshTokens, "cache_read_input_tokens": cachedTokens, "output_tokens": 0}
		return []object{
			{"type": "message_start", "message": object{"id": r.id, "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": []object{}, "usage": usage}},
			{"type": "content_block_start", "index": 0, "content_block": block},
			{"type": "content_block_delta", "index": 0, "delta": delta},
			{"type": "content_block_stop", "index": 0},
			{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": outputTokens}},
			{"type": "message_stop"},
		}
	},
	refusal: func(status int) object {
		if status == http.StatusUnauthorized {
			return object{"type": "error", "error": object{"type": "authentication_error", "message": "The key is wrong"}}
		}
		return object{"type": "error", "error": object{"type": "rate_limit_error", "message": "Nothing is left"}}
	},
}

// responses is spoken by codex, which reads through its shell, and takes a patch as bare text.
var responses = api{
	path:   "/responses",
	result: regexp.MustCompile(`"type":"(function|custom_tool)_call_output"`),
	shell:  func(command string) reply { return call("exec_command", object{"cmd": command, "login": false}) },
	write: func(file, text string) reply {
		return reply{tool: "apply_patch", text: fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch", file, text)}
	},
	read: func(file string) reply { return call("exec_command", object{"cmd": "sed -n 1450,1550p " + file}) },
	events: func(r reply) []object {
		item := object{"type": "message", "id": r.id, "role": "assistant", "content": []object{{"type": "output_text", "text": r.text}}}
		if r.arguments != nil {
			item = object{"type": "function_call", "call_id": r.id, "name": r.tool, "arguments": encode(r.arguments)}
		} else if r.tool != "" {
			item = object{"type": "custom_tool_call", "call_id": r.id, "name": r.tool, "input": r.text}
		}
		usage := object{
			"input_tokens": freshTokens + cachedTokens, "input_tokens_details": object{"cached_tokens": cachedTokens},
			"output_tokens": outputTokens, "total_tokens": freshTokens + cachedTokens + outputTokens,
		}
		return []object{{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": object{"id": r.id, "usage": usage}}}
	},
	refusal: openAIRefusal,
}

// google is spoken by gemini.
var google = api{
	path:   ":streamGenerateContent",
	result: regexp.MustCompile(`"functionResponse":`),
	shell:  func(command string) reply { return call("run_shell_command", object{"command": command}) },
	write: func(file, text string) reply {
		return call("write_file", object{"file_path": file, "content": text + "\n"})
	},
	read: func(file string) reply {
		return call("read_file", object{"file_path": file, "start_line": 1450, "end_line": 1550})
	},
	events: func(r reply) []object {
		part := object{"text": r.text}
		if r.tool != "" {
			part = object{"functionCall": object{"name": r.tool, "args": r.arguments}}
		}
		const thoughts = 30
		return []object{{
			"candidates": []object{{"finishReason": "STOP", "content": object{"role": "model", "parts": []object{part}}}},
			"usageMetadata": object{
				"promptTokenCount": freshTokens + cachedTokens, "cachedContentTokenCount": cachedTokens, "thoughtsTokenCount": thoughts,
				"candidatesTokenCount": outputTokens - thoughts, "totalTokenCount": freshTokens + cachedTokens + outputTokens,
			},
		}}
	},
	refusal: func(status int) object {
		if status == http.StatusUnauthorized {
			return object{"error": object{"code": status, "status": "UNAUTHENTICATED", "message": "The key is wrong"}}
		}
		quota := object{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": []object{{"quotaId": "RequestsPerDay"}}}
		return object{"error": object{"code": status, "status": "RESOURCE_EXHAUSTED", "message": "Nothing is left", "details": []object{quota}}}
	},
}

// chat is spoken by opencode.
var chat = api{
	path:   "/chat/completions",
	result: regexp.MustCompile(`"role":"tool"`),
	shell: func(command string) reply {
		return call("bash", object{"command": command, "description": "A step"})
	},
	write: func(file, text string) reply { return call("write", object{"filePath": file, "content": text + "\n"}) },
	read:  func(file string) reply { return call("read", object{"filePath": file, "offset": 1450, "limit": 100}) },
	events: func(r reply) []object {
		choice := object{"index": 0, "finish_reason": "stop", "delta": object{"content": r.text}}
		if r.tool != "" {
			function := object{"name": r.tool, "arguments": encode(r.arguments)}
			choice["delta"] = object{"tool_calls": []object{{"index": 0, "id": r.id, "type": "function", "function": function}}}
			choice["finish_reason"] = "tool_calls"
		}
		return []object{{"choices": []object{choice}, "usage": object{
			"prompt_tokens": freshTokens + cachedTokens, "prompt_tokens_details": object{"cached_tokens": cachedTokens},
			"completion_tokens": outputTokens, "completion_tokens_details": object{"reasoning_tokens": 30},
		}}}
	},
	refusal: openAIRefusal,
}
