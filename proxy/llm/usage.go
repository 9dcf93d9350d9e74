package llm

// Usage counts tokens. It is the one type for that, from a provider's stream to the
// API. Input includes CachedInput and CacheWrite, and Output includes Reasoning.
type Usage struct {
	Input       int `json:"inputTokens"`
	CachedInput int `json:"cachedInputTokens"`
	CacheWrite  int `json:"cacheWriteTokens"`
	Output      int `json:"outputTokens"`
	Reasoning   int `json:"reasoningOutputTokens"`
}

// Total returns the input and the output together.
func (u Usage) Total() int { return u.Input + u.Output }

// Consistent returns u with no part larger than its whole, so that no difference of them is negative.
func (u Usage) Consistent() Usage {
	u.CachedInput = min(u.CachedInput, u.Input)
	u.CacheWrite = min(u.CacheWrite, u.Input-u.CachedInput)
	u.Reasoning = min(u.Reasoning, u.Output)
	return u
}

// Plus returns the sum of two counts.
func (u Usage) Plus(other Usage) Usage { return u.add(other, 1) }

// Minus returns how much u is over other.
func (u Usage) Minus(other Usage) Usage { return u.add(other, -1) }

func (u Usage) add(other Usage, sign int) Usage {
	return Usage{
		Input:       u.Input + sign*other.Input,
		CachedInput: u.CachedInput + sign*other.CachedInput,
		CacheWrite:  u.CacheWrite + sign*other.CacheWrite,
		Output:      u.Output + sign*other.Output,
		Reasoning:   u.Reasoning + sign*other.Reasoning,
	}
}
