// Package clients lists the wire protocols that pincer speaks.
package clients

import (
	"pincer/internal/config"
	"pincer/internal/model"
	"pincer/internal/model/echo"
	"pincer/internal/model/openai"
)

// New returns a client for each value of config.Provider.API. They share their connections.
func New() map[string]model.Client {
	http := model.NewHTTPClient()
	return map[string]model.Client{
		config.APIEcho:              echo.Client{},
		config.APIOpenAICompletions: openai.Completions{HTTP: http},
	}
}
