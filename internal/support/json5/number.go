package json5

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
)

const (
	infinity   = "Infinity"
	notANumber = "NaN"
)

// number reads a number and returns it in the form that Node.Text promises.
func (p *parser) number() (string, error) {
	start := p.offset
	sign := ""
	if !p.accept("+") && p.accept("-") {
		sign = "-"
	}
	if hasLeadingZero(p.rest()) {
		return "", p.errorAt(start, "a number cannot have a leading zero; remove it, or put the value in quotes")
	}
	magnitude, ok := p.magnitude()
	// Dates, addresses, durations and tokens all begin like numbers.
	if r := p.peek(); !ok || isNamePart(r) || isNumberStart(r) || r == '@' || r == ':' {
		return "", p.errorAt(start, "this is not a valid number; if it is text, put it in quotes")
	}
	if magnitude == notANumber {
		return notANumber, nil
	}
	return sign + magnitude, nil
}

// magnitude reads what follows the sign.
func (p *parser) magnitude() (string, bool) {
	switch {
	case p.accept(infinity):
		return infinity, true
	case p.accept(notANumber):
		return notANumber, true
	case p.accept("0x"), p.accept("0X"):
		value, ok := new(big.Int).SetString(p.takeWhile(isHexDigit), 16)
		if !ok {
			return "", false
		}
		return value.String(), true
	}
	return p.decimal()
}

func (p *parser) decimal() (string, bool) {
	start := p.offset
	whole := p.takeWhile(isDigit)
	fraction := ""
	if p.accept(".") {
		fraction = p.takeWhile(isDigit)
	}
	if whole == "" && fraction == "" {
		return "", false
	}
	exponentStart := p.offset
	if p.accept("e") || p.accept("E") {
		if !p.accept("+") {
			p.accept("-")
		}
		if p.takeWhile(isDigit) == "" {
			return "", false
		}
	}
	if p.offset == start+len(whole) {
		return whole, true
	}

	// JSON wants a digit on both sides of the point.
	text := cmp.Or(whole, "0")
	if fraction != "" {
		text += "." + fraction
	}
	text += p.src[exponentStart:p.offset]
	// Overflow is Infinity in JavaScript but an error to strconv.
	if value, _ := strconv.ParseFloat(text, 64); math.IsInf(value, 0) {
		return infinity, true
	}
	return text, true
}

func hasLeadingZero(text string) bool {
	return len(text) > 1 && text[0] == '0' && isDigit(rune(text[1]))
}
