package googlechattest

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"pincer/internal/channel/wire/wiretest"
)

// A Style is how a project signs and shapes its events.
type Style string

// The styles.
const (
	ByProjectNumber Style = "project number"
	ByURL           Style = "URL"
	AddOn           Style = "add-on"
)

// Principal is the id of the add-on's service account.
const Principal = "123456789012345678901"

const (
	chatAccount = "chat@system.gserviceaccount.com"
	appAccount  = "crab@loopback.iam.gserviceaccount.com"
)

var chatKey, idKey, appKey = sync.OnceValue(newKey), sync.OnceValue(newKey), sync.OnceValue(newKey)

func newKey() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 1024) //nolint:gosec // a larger one takes seconds under the race detector
	return key
}

// KeyFile returns the service account's JSON key.
func KeyFile() string {
	der, _ := x509.MarshalPKCS8PrivateKey(appKey())
	file, _ := json.Marshal(object{
		"type": "service_account", "client_email": appAccount, "private_key_id": "app",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	})
	return string(file)
}

// Audience returns the audienceType and audience that suit the style.
func (s Style) Audience() (kind, audience string) {
	if s == ByProjectNumber {
		return "project-number", "424242"
	}
	return "app-url", "https://crab.example/googlechat"
}

func (s Style) key() (id string, key *rsa.PrivateKey) {
	if s == ByProjectNumber {
		return "chat", chatKey()
	}
	return "id", idKey()
}

// Token returns what Google would send with an event, but for changed claims. "kid" changes the key's id.
func (s Style) Token(changes map[string]any) string {
	_, audience := s.Audience()
	claims := object{"iss": chatAccount, "aud": audience, "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix()}
	if s != ByProjectNumber {
		maps.Copy(claims, object{"iss": "https://accounts.google.com", "email": chatAccount, "email_verified": true, "sub": "1"})
	}
	if s == AddOn {
		maps.Copy(claims, object{"email": "service-424242@gcp-sa-gsuiteaddons.iam.gserviceaccount.com", "sub": Principal})
	}
	maps.Copy(claims, changes)
	id, key := s.key()
	header := new(jose.SignerOptions).WithType("JWT").WithHeader("kid", cmp.Or(changes["kid"], any(id)))
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, header)
	token, _ := jwt.Signed(signer).Claims(claims).Serialize()
	return token
}

// KeySet returns the public keys that verify the style's tokens.
func (s Style) KeySet() []byte {
	id, key := s.key()
	set, _ := json.Marshal(object{"keys": []jose.JSONWebKey{{Key: &key.PublicKey, KeyID: id, Algorithm: "RS256", Use: "sig"}}})
	return set
}

func publicKey(style Style) func(*http.Request) answer {
	return func(*http.Request) answer { return wiretest.OK(style.KeySet()) }
}

func (s *Server) grant(r *http.Request) answer {
	var claims jwt.Claims
	var extra struct {
		Scope string `json:"scope"`
	}
	token, err := jwt.ParseSigned(r.PostFormValue("assertion"), []jose.SignatureAlgorithm{jose.RS256})
	if s.Revoked || err != nil || r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" ||
		token.Claims(&appKey().PublicKey, &claims, &extra) != nil || extra.Scope != "https://www.googleapis.com/auth/chat.bot" ||
		claims.Validate(jwt.Expected{Issuer: appAccount, AnyAudience: jwt.Audience{"https://oauth2.googleapis.com/token"}}) != nil {
		return wiretest.Reply(http.StatusBadRequest, object{"error": "invalid_grant", "error_description": "Invalid JWT Signature."})
	}
	s.grants++
	return wiretest.OK(object{"access_token": AccessToken, "expires_in": 3599, "token_type": "Bearer"})
}
