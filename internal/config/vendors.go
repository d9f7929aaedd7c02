package config

// vendors is the catalog. It is plain data, which the linker lays out, so it takes no time to load.
var vendors = []vendor{
	{
		id: "anthropic", api: APIAnthropic, baseURL: "https://api.anthropic.com",
		hosts: []string{"api.anthropic.com"}, keyVars: []string{"ANTHROPIC_API_KEY"},
		dialect: Dialect{runtime: "claude-cli"},
		renames: [][2]string{
			{"opus", "claude-opus-5"}, {"opus-5", "claude-opus-5"}, {"opus-5.5", "claude-opus-5-5"},
			{"opus-5-5", "claude-opus-5-5"}, {"opus-4.8", "claude-opus-4-8"}, {"opus-4.7", "claude-opus-4-7"},
			{"opus-4.6", "claude-opus-4-6"}, {"sonnet", "claude-sonnet-5"}, {"sonnet-5", "claude-sonnet-5"},
			{"sonnet-4.6", "claude-sonnet-4-6"}, {"haiku", "claude-haiku-4-5"}, {"mythos-5", "claude-mythos-5"},
			{"fable", "claude-fable-5-1"}, {"fable-5", "claude-fable-5"}, {"fable-5.1", "claude-fable-5-1"},
			{"fable-5-1", "claude-fable-5-1"},
		},
		models: []listing{
			{id: "claude-fable-5-1", price: Price{10, 50, 0.25}},
			{id: "claude-fable-5", price: Price{10, 50, 1}},
			{id: "claude-opus-5-5", price: Price{4, 20, 0.2}},
			{id: "claude-opus-5", price: Price{5, 25, 0.5}},
			{id: "claude-sonnet-5", price: Price{2, 10, 0.2}},
			{id: "claude-opus-4-8"},
			{id: "claude-sonnet-4-6"},
			{id: "claude-haiku-4-5"},
		},
	},
	{
		id: "openai", api: APIOpenAIResponses, baseURL: "https://api.openai.com/v1",
		hosts: []string{"api.openai.com"}, keyVars: []string{"OPENAI_API_KEY"},
		apiElsewhere: APIOpenAICompletions, dialect: Dialect{CompletionTokens: true, NoSamplingWithEffort: true},
		models: []listing{
			{id: "gpt-6-astra", longCache: &cacheForHalfAnHour, price: Price{10, 50, 1}},
			{id: "gpt-6-sol", longCache: &cacheForHalfAnHour, price: Price{2, 10, 0.2}},
			{id: "gpt-6-luna", longCache: &cacheForHalfAnHour, price: Price{0.1, 0.5, 0.01}},
			{id: "gpt-5.6-sol", longCache: &cacheForHalfAnHour, price: Price{5, 30, 0.5}},
			{id: "gpt-5.6-terra", longCache: &cacheForHalfAnHour, price: Price{2.5, 15, 0.25}},
			{id: "gpt-5.6-luna", longCache: &cacheForHalfAnHour, price: Price{1, 6, 0.1}},
			{id: "gpt-5.5", longCache: &cacheForADay, price: Price{5, 30, 0.5}},
			{id: "gpt-5.4", longCache: &cacheForADay, price: Price{2.5, 15, 0.25}},
			{id: "gpt-5.4-mini", price: Price{0.75, 4.5, 0.075}},
			{id: "gpt-5.4-nano", price: Price{0.2, 1.25, 0.02}},
			{id: "gpt-5.2", longCache: &cacheForADay},
			{id: "gpt-5.1", longCache: &cacheForADay},
			{id: "gpt-5", longCache: &cacheForADay},
			{id: "gpt-4.1", longCache: &cacheForADay},
		},
	},
	{
		id: "azure", aliases: []string{"azure-openai", "azure-openai-responses", "microsoft-foundry"}, api: APIOpenAICompletions,
		hosts: []string{".openai.azure.com", ".cognitiveservices.azure.com"}, keyVars: []string{"AZURE_OPENAI_API_KEY"},
		path: "/openai/v1", dialect: Dialect{CompletionTokens: true, NoSamplingWithEffort: true},
	},
	{
		id: "google", api: APIOpenAICompletions, baseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
		hosts: []string{"generativelanguage.googleapis.com"}, keyVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		dialect: Dialect{SignedCalls: true, noTranscription: true},
		renames: [][2]string{
			{"gemini-3-pro", "gemini-3.1-pro-preview"}, {"gemini-3-pro-preview", "gemini-3.1-pro-preview"}, {"gemini-3.1-pro", "gemini-3.1-pro-preview"},
			{"gemini-3-flash", "gemini-3-flash-preview"}, {"gemini-3.1-flash", "gemini-3-flash-preview"}, {"gemini-3.1-flash-preview", "gemini-3-flash-preview"},
			{"gemini-3.1-flash-lite-preview", "gemini-3.1-flash-lite"}, {"gemma-4-26b", "gemma-4-26b-a4b-it"},
		},
		models: []listing{
			{id: "gemini-3.7-flash"},
			{id: "gemini-3.5-flash"},
			{id: "gemini-3.1-pro-preview"},
			{id: "gemini-3.1-flash-lite"},
			{id: "gemini-3-flash-preview"},
			{id: "gemini-2.5-pro"},
			{id: "gemini-2.5-flash"},
		},
	},
	{
		id: "openrouter", api: APIOpenAICompletions, baseURL: "https://openrouter.ai/api/v1",
		hosts: []string{"openrouter.ai"}, keyVars: []string{"OPENROUTER_API_KEY"},
		namespace: "openrouter", dialect: Dialect{Thinking: ThinkOpenRouter, Routes: true, CachedModels: "anthropic/"},
		models: []listing{
			{id: "openrouter/auto"},
		},
	},
	{
		id: "groq", api: APIOpenAICompletions, baseURL: "https://api.groq.com/openai/v1",
		hosts: []string{"api.groq.com"}, keyVars: []string{"GROQ_API_KEY"},
		models: []listing{
			{id: "llama-3.3-70b-versatile"},
		},
	},
	{
		id: "deepseek", api: APIOpenAICompletions, baseURL: "https://api.deepseek.com/v1",
		hosts: []string{"api.deepseek.com"}, keyVars: []string{"DEEPSEEK_API_KEY"},
		dialect: Dialect{Thinking: ThinkDeepSeek, ReasoningOnEveryAnswer: true},
		models: []listing{
			{id: "deepseek-v4-pro"},
			{id: "deepseek-v4-flash"},
		},
	},
	{
		id: "mistral", api: APIOpenAICompletions, baseURL: "https://api.mistral.ai/v1",
		hosts: []string{"api.mistral.ai"}, keyVars: []string{"MISTRAL_API_KEY"},
		dialect: Dialect{ShortCallIDs: true, AnswerAfterResult: true, noStreamOptions: true},
		models: []listing{
			{id: "mistral-large-latest"},
		},
	},
	{
		id: "xai", aliases: []string{"x-ai"}, api: APIOpenAICompletions, baseURL: "https://api.x.ai/v1",
		hosts: []string{"api.x.ai"}, keyVars: []string{"XAI_API_KEY"},
		renames: [][2]string{
			{"grok-4.7-latest", "grok-4.7"}, {"grok-4.5-latest", "grok-4.5"}, {"grok-4.3-latest", "grok-4.3"},
			{"grok-build-latest", "grok-4.5"},
		},
		models: []listing{
			{id: "grok-4.7", price: Price{2, 6, 0.5}},
			{id: "grok-4.6", price: Price{2, 6, 0.5}},
			{id: "grok-4.5", price: Price{2, 6, 0.3}},
			{id: "grok-4.3", price: Price{1.25, 2.5, 0.2}},
		},
	},
	{
		id: "moonshot", api: APIOpenAICompletions, baseURL: "https://api.moonshot.ai/v1",
		hosts: []string{"api.moonshot.ai", "api.moonshot.cn"}, keyVars: []string{"MOONSHOT_API_KEY"},
		dialect: Dialect{Thinking: ThinkZAI, ReasoningOnEveryAnswer: true},
		models: []listing{
			{id: "kimi-k3", window: 1_048_576, images: true, efforts: []string{"max"}, format: ThinkOpenAI, fixedSampling: true},
			{id: "kimi-k2.7-code", window: 262_144, images: true, efforts: noLevels, fixedSampling: true},
			{id: "kimi-k2.7-code-highspeed", window: 262_144, images: true, efforts: noLevels, fixedSampling: true},
			{id: "kimi-k2.6", window: 262_144, images: true, efforts: noneOrHigh},
			{id: "kimi-k2.5", window: 262_144, images: true, efforts: noneOrHigh},
		},
	},
	{
		id: "kimi", aliases: []string{"kimi-coding"}, api: APIAnthropic, baseURL: "https://api.kimi.com/coding",
		hosts: []string{"api.kimi.com"}, keyVars: []string{"KIMI_API_KEY"},
		apiElsewhere: APIOpenAICompletions,
		renames: [][2]string{
			{"kimi-code", "kimi-for-coding"}, {"k2p5", "kimi-for-coding"}, {"k3[1m]", "k3"},
		},
		models: []listing{
			{id: "k3", window: 262_144, images: true, maxTokens: 32_768, adaptive: true, efforts: noneLowHighMax},
			{id: "k3-256k", window: 262_144, images: true, maxTokens: 32_768, adaptive: true, efforts: noneLowHighMax},
			{id: "kimi-for-coding", window: 262_144, images: true, maxTokens: 32_768},
			{id: "kimi-for-coding-highspeed", window: 262_144, images: true, maxTokens: 32_768},
		},
	},
	{
		id: "zai", aliases: []string{"z-ai", "z.ai"}, api: APIOpenAICompletions, baseURL: "https://api.z.ai/api/paas/v4",
		hosts: []string{"api.z.ai", "open.bigmodel.cn"}, keyVars: []string{"ZAI_API_KEY", "Z_AI_API_KEY"},
		dialect: Dialect{Thinking: ThinkZAI},
		models: []listing{
			{id: "glm-5.3", window: 1_048_576, efforts: noneLowHighMax[1:], format: ThinkOpenAI},
			{id: "glm-5.3-flash", window: 1_048_576, images: true, efforts: noneLowHighMax[1:], format: ThinkOpenAI},
			{id: "glm-5.2", window: 1_000_000, efforts: []string{NoEffort, "high", "max"}, format: ThinkDeepSeek},
			{id: "glm-5.1", window: 200_000, efforts: noneOrHigh},
			{id: "glm-5-turbo", window: 200_000, efforts: noneOrHigh},
			{id: "glm-5v-turbo", window: 200_000, images: true, efforts: noneOrHigh},
			{id: "glm-5", window: 200_000, efforts: noneOrHigh},
			{id: "glm-4.7", window: 200_000, efforts: noneOrHigh},
		},
	},
	{
		id: "minimax", api: APIAnthropic, baseURL: "https://api.minimax.io/anthropic",
		hosts:   []string{"api.minimax.io", "api.minimaxi.com"},
		keyVars: []string{"MINIMAX_API_KEY"}, planVars: []string{"MINIMAX_CODE_PLAN_KEY", "MINIMAX_CODING_API_KEY"},
		apiElsewhere: APIOpenAICompletions,
		models: []listing{
			{id: "MiniMax-M3", window: 1_000_000, images: true, maxTokens: 32_768, efforts: noLevels, price: Price{0.6, 2.4, 0.12}},
			{id: "MiniMax-M2.7", window: 204_800, maxTokens: 32_768, efforts: effortScale[:5], price: Price{0.3, 1.2, 0.06}},
			{id: "MiniMax-M2.7-highspeed", window: 204_800, maxTokens: 32_768, efforts: effortScale[:5], price: Price{0.6, 2.4, 0.06}},
		},
	},
	{
		id: "qwen", aliases: []string{"modelstudio"}, api: APIOpenAICompletions, baseURL: "https://coding-intl.dashscope.aliyuncs.com/v1",
		hosts:   []string{"dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", ".dashscope.aliyuncs.com"},
		keyVars: []string{"QWEN_API_KEY", "MODELSTUDIO_API_KEY", "DASHSCOPE_API_KEY"},
		dialect: Dialect{Thinking: ThinkQwen},
		models: []listing{
			{id: "qwen3.8-max", window: 1_000_000, images: true, efforts: noneOrHigh},
			{id: "qwen3.8-flash", window: 1_000_000, images: true, efforts: noneOrHigh},
			{id: "qwen3.7-plus", window: 1_000_000, images: true, efforts: noneOrHigh},
			{id: "qwen3.6-plus", window: 1_000_000, images: true, efforts: noneOrHigh},
			{id: "qwen3.6-flash", window: 1_000_000, images: true, efforts: noneOrHigh},
			{id: "qwen3.5-plus", window: 1_000_000, images: true, efforts: noneOrHigh},
			{id: "qwen3.7-max", window: 1_000_000, efforts: noneOrHigh},
			{id: "qwen3-coder-plus", window: 1_000_000, efforts: noLevels},
			{id: "qwen3-coder-next", window: 262_144, efforts: noLevels},
		},
	},
	{
		id: "together", api: APIOpenAICompletions, baseURL: "https://api.together.xyz/v1",
		hosts: []string{"api.together.xyz", "api.together.ai"}, keyVars: []string{"TOGETHER_API_KEY"},
		dialect: Dialect{Thinking: ThinkTogether},
		renames: [][2]string{
			{"moonshotai/Kimi-K2.5", "moonshotai/Kimi-K2.6"},
		},
		models: []listing{
			{id: "moonshotai/Kimi-K2.6", window: 262_144, images: true, efforts: noneOrHigh, price: Price{1.2, 4.5, 0.2}},
			{id: "deepseek-ai/DeepSeek-V4-Pro", window: 512_000, price: Price{1.74, 3.48, 0.2}},
			{id: "zai-org/GLM-5.2", window: 262_144, efforts: noneOrHigh, price: Price{1.4, 4.4, 0.26}},
			{id: "meta-llama/Llama-3.3-70B-Instruct-Turbo", window: 131_072, price: Price{1.04, 1.04, 1.04}},
			{id: "openai/gpt-oss-120b", format: ThinkOpenAI},
		},
	},
	{
		id: "nvidia", api: APIOpenAICompletions, baseURL: "https://integrate.api.nvidia.com/v1",
		hosts: []string{"integrate.api.nvidia.com"}, keyVars: []string{"NVIDIA_API_KEY"},
		namespace: "nvidia",
		models: []listing{
			{id: "nvidia/nemotron-3-ultra-550b-a55b", window: 1_048_576},
			{id: "nvidia/nemotron-3-super-120b-a12b", window: 1_000_000},
			{id: "z-ai/glm-5.2", window: 202_752},
			{id: "moonshotai/kimi-k2.6", window: 262_144},
			{id: "minimaxai/minimax-m3", window: 196_608},
			{id: "deepseek-ai/deepseek-v4-pro", window: 262_144},
		},
	},
	{
		id: "huggingface", api: APIOpenAICompletions, baseURL: "https://router.huggingface.co/v1",
		hosts: []string{"router.huggingface.co"}, keyVars: []string{"HUGGINGFACE_HUB_TOKEN", "HF_TOKEN"},
	},
	{
		id: "ollama", api: APIOllama, baseURL: "http://127.0.0.1:11434",
		hosts: []string{"127.0.0.1:11434"}, keyVars: []string{"OLLAMA_API_KEY"},
		selfHosted: true,
	},
	{
		id: "ollama-cloud", api: APIOllama, baseURL: "https://ollama.com",
		hosts: []string{"ollama.com"}, keyVars: []string{"OLLAMA_API_KEY"},
		models: []listing{
			{id: "kimi-k3", window: 1_048_576, images: true, price: Price{3, 15, 0.3}},
			{id: "kimi-k2.6", window: 262_144, images: true},
			{id: "deepseek-v4-pro", window: 1_048_576},
			{id: "deepseek-v4-flash", window: 1_048_576},
			{id: "gemma4", window: 262_144, images: true},
			{id: "glm-5.2", window: 1_000_000},
			{id: "gpt-oss:120b", window: 131_072},
			{id: "minimax-m3", window: 524_288, images: true},
			{id: "qwen3.5", window: 262_144, images: true},
		},
	},
	{
		id: "lmstudio", api: APIOpenAICompletions, baseURL: "http://localhost:1234/v1",
		keyVars:    []string{"LM_API_TOKEN"},
		selfHosted: true, path: "/v1",
	},
	{
		id: "vllm", api: APIOpenAICompletions, baseURL: "http://127.0.0.1:8000/v1",
		keyVars:    []string{"VLLM_API_KEY"},
		selfHosted: true,
	},
	{
		id: "sglang", api: APIOpenAICompletions, baseURL: "http://127.0.0.1:30000/v1",
		keyVars:    []string{"SGLANG_API_KEY"},
		selfHosted: true,
	},
}

var (
	cacheForADay       = parameter{"prompt_cache_retention", `"24h"`}
	cacheForHalfAnHour = parameter{"prompt_cache_options", `{"ttl":"30m"}`}
)
