package googlechat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/time/rate"

	"pincer/internal/channel/wire"
)

const (
	chatAccount = "chat@system.gserviceaccount.com"
	addOnDomain = "@gcp-sa-gsuiteaddons.iam.gserviceaccount.com"
	maxToken    = 8 << 10
)

// A verifier checks that a token was made by Google Chat for this app.
type verifier struct {
	audienceType, audience, principal string
	keys                              *keySet
}

func newVerifier(s *Settings, rest wire.REST) *verifier {
	path := "/oauth2/v3/certs"
	if s.AudienceType == byProjectNumber {
		path = "/service_accounts/v1/jwk/" + chatAccount
	}
	keys := &keySet{rest: rest, url: s.root("www.googleapis.com") + path, refresh: rate.Sometimes{Interval: fetchPause}}
	return &verifier{s.AudienceType, strings.TrimSpace(s.Audience), s.AppPrincipal, keys}
}

type claims struct {
	jwt.Claims
	Email         string `json:"email"`
	EmailVerified bool   `json:"email_verified"`
}

func (v *verifier) verify(ctx context.Context, text string) error {
	if text == "" || len(text) > maxToken {
		return errors.New("the token is missing or too long")
	}
	token, err := jwt.ParseSigned(text, []jose.SignatureAlgorithm{jose.RS256})
	if err != nil {
		return errors.New("the token is no JWT signed with RS256")
	}
	key, err := v.keys.find(ctx, token.Headers[0].KeyID)
	if err != nil {
		return err
	}
	var c claims
	if token.Claims(key, &c) != nil || c.Expiry == nil {
		return errors.New("the token's signature or form is wrong")
	}
	if err := c.Validate(jwt.Expected{AnyAudience: jwt.Audience{v.audience}}); err != nil {
		return fmt.Errorf("the token is for the audience %.200q: %w", strings.Join(c.Audience, " "), err)
	}
	return v.checkSigner(&c)
}

func (v *verifier) checkSigner(c *claims) error {
	if v.audienceType == byProjectNumber {
		if c.Issuer != chatAccount {
			return errors.New("the token was not issued by Google Chat")
		}
		return nil
	}
	// Google gives anyone an ID token for any audience, so it is the holder that counts.
	switch {
	case strings.TrimPrefix(c.Issuer, "https://") != "accounts.google.com" || !c.EmailVerified:
		return errors.New("the token is no ID token of a verified Google account")
	case c.Email == chatAccount:
		return nil
	case !strings.HasSuffix(c.Email, addOnDomain):
		return errors.New("the token belongs neither to Google Chat nor to an add-on")
	case v.principal == "" || c.Subject != v.principal:
		return fmt.Errorf("the token belongs to the add-on %s; if that is yours, set appPrincipal to %s", c.Email, c.Subject)
	}
	return nil
}
