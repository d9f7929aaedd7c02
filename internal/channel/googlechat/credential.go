package googlechat

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/support/secret"
)

const (
	chatScope     = "https://www.googleapis.com/auth/chat.bot"
	tokenAudience = "https://oauth2.googleapis.com/token" //nolint:gosec // an address
	// renewalMargin keeps a token from expiring on its way.
	renewalMargin = 5 * time.Minute
	remedyKey     = "check this machine's clock; if it is right, make a new JSON key for the service account and put it in serviceAccountFile"
)

type serviceAccount struct {
	email  string
	signer jose.Signer
}

// parseServiceAccount passes on no parser's error, which could quote the key.
func parseServiceAccount(keyFile secret.Value) (serviceAccount, error) {
	var file struct {
		Email string `json:"client_email"`
		KeyID string `json:"private_key_id"`
		Key   string `json:"private_key"`
	}
	if json.Unmarshal([]byte(keyFile), &file) != nil || file.Email == "" {
		return serviceAccount{}, errors.New("the service account is not JSON with a client_email: use the key file as Google Cloud gave it")
	}
	if block, _ := pem.Decode([]byte(file.Key)); block != nil {
		if key, err := x509.ParsePKCS8PrivateKey(block.Bytes); err == nil {
			signingKey := jose.SigningKey{Algorithm: jose.RS256, Key: jose.JSONWebKey{Key: key, KeyID: file.KeyID}}
			if signer, err := jose.NewSigner(signingKey, new(jose.SignerOptions).WithType("JWT")); err == nil {
				return serviceAccount{file.Email, signer}, nil
			}
		}
	}
	return serviceAccount{}, errors.New("the service account's private_key is not an RSA key: use the key file as Google Cloud gave it")
}

// A credential trades the service account's key for access tokens. The one in
// x/oauth2 cannot be cancelled, nor told that its token was refused.
type credential struct {
	serviceAccount
	rest wire.REST
	url  string
	last atomic.Pointer[accessToken] // nil once refused
}

type accessToken struct {
	value string
	until time.Time
}

// token holds no lock while it waits, so callers that find the token expired may each fetch one.
func (c *credential) token(ctx context.Context) (string, error) {
	now, last := time.Now(), c.last.Load()
	if last != nil && now.Before(last.until) {
		return last.value, nil
	}
	assertion, err := jwt.Signed(c.signer).Claims(map[string]any{
		"iss": c.email, "scope": chatScope, "aud": tokenAudience, "iat": now.Unix(), "exp": now.Add(time.Hour).Unix(),
	}).Serialize()
	if err != nil {
		return "", &channel.Error{Kind: channel.Unauthorized, Err: err, Remedy: remedyKey}
	}
	var granted struct {
		Token   string `json:"access_token"`
		Seconds int32  `json:"expires_in"`
	}
	form := url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:jwt-bearer"}, "assertion": {assertion}}
	if err := c.rest.Do(ctx, wire.Call{Step: "get an access token", Method: http.MethodPost, URL: c.url, Body: form}, &granted); err != nil {
		failure := channel.Classify(err)
		if failure.Kind != channel.Unauthorized {
			failure.Kind = channel.Temporary // no message has left
		}
		return "", failure
	}
	// Round(0) drops the monotonic clock, which stands still while a laptop sleeps.
	c.last.Store(&accessToken{granted.Token, now.Round(0).Add(time.Duration(granted.Seconds)*time.Second - renewalMargin)})
	return granted.Token, nil
}
