package e2e

import (
	"slices"
	"testing"

	"pincer/internal/model/modeltest"
)

func onboardArgs(model *modeltest.Server, bot telegramBot, token string) []string {
	return []string{
		"onboard", "--non-interactive", "--accept-risk", "--custom-base-url", model.URL, "--custom-model-id", "small", "--custom-api-key", modelKey,
		"--channel", "telegram", "--token", token, "--set", "apiRoot=" + bot.APIRoot, "--owner", "111",
	}
}

func TestOnboardingGivesAGatewayThatAnswersItsOwner(t *testing.T) {
	h, model, bot := newEmptyHome(t), modeltest.NewServer(t), newTelegramBot(t, "crab_bot")
	model.Respond(answerLastQuestion)
	args := slices.Concat(onboardArgs(model, bot, bot.Token), []string{"--gateway-port", toJSON(freePort(t))})
	h.json(args...).want(object{"added.#": 4, "kept.#": 0})
	saved := h.stateFile("openclaw.json")
	wantLacks(t, saved, modelKey, bot.secret())

	h.json(append(args, "--custom-model-id", "other", "--owner", "222")...).want(object{"added.#": 0, "kept.#": 5})
	wantEqual(t, "the config after a second run", h.stateFile("openclaw.json"), saved)
	h.start()
	bot.ask(ada, "apples")
}

func TestOnboardingSavesNothingIfACredentialIsRefused(t *testing.T) {
	h, model, bot := newEmptyHome(t), modeltest.NewServer(t), newTelegramBot(t, "crab_bot")
	model.Respond(func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Status: 401, Text: "bad key " + modelKey}
	})
	wantLacks(t, h.try(onboardArgs(model, bot, bot.Token)...).wantError("bad key").stderr, modelKey)
	model.Respond(answerLastQuestion)
	wantLacks(t, h.try(onboardArgs(model, bot, "9:wrong-token")...).wantError("nothing was saved", "--skip-health").stderr, "wrong-token")
	h.try("onboard").wantError("no terminal")
	h.try("onboard", "--non-interactive").wantError("--accept-risk")
	wantEqual(t, "the files", h.stateFile("openclaw.json")+h.stateFile(".env"), "")
}

func TestOnboardingAddsOnlyTheKeyThatAModelLacks(t *testing.T) {
	h := newEmptyHome(t)
	h.set(object{"agents.defaults.model": "anthropic/claude-opus-4-6"})
	before := h.stateFile("openclaw.json")
	h.run("onboard", "--non-interactive", "--accept-risk", "--skip-health", "--auth-choice", "apiKey", "--anthropic-api-key", modelKey)
	wantEqual(t, "the config", h.stateFile("openclaw.json"), before)
	wantEqual(t, "the .env", h.stateFile(".env"), "ANTHROPIC_API_KEY="+modelKey+"\n")
}
