package lang

import (
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/zclconf/go-cty/cty"
)

// MaxInt is the largest whole number that canonical JSON holds exactly.
const MaxInt = 1 << 53

// deepestType is how far a front end reads a value: no attribute takes more than a list of lists.
const deepestType = 2

// The faults that both front ends report.
const (
	outOfRange       = "this number is too large, or too close to zero: the limit is about 308 digits"
	tooNested        = "this is nested more than %d levels deep"
	tooManyOperators = "this expression has more than %d operators"
	keySetTwice      = "the key %q is set twice"
)

// isOutOfRange reports a number that a float64 cannot come near. It could take minutes to spell.
func isOutOfRange(v cty.Value) bool {
	if v.Type() != cty.Number || !v.IsKnown() || v.IsNull() {
		return false
	}
	exact := v.AsBigFloat()
	n, _ := exact.Float64()
	return math.IsInf(n, 0) || n == 0 && exact.Sign() != 0
}

// setNumber keeps the digits of a long number, since it may be bound for an argv.
func (v *Value) setNumber(n cty.Value) {
	exact := n.AsBigFloat()
	near, accuracy := exact.Float64()
	v.number, v.text = near, number(near).text
	if accuracy != big.Exact || math.Abs(near) > MaxInt {
		v.text = exact.Text('f', -1)
	}
}

// unknown makes the stand-in that Value.Unknown describes.
func unknown(at Range, t Type) *Value {
	v := &Value{Range: at, Unknown: true}
	switch t {
	case String:
		v.text = at.Text()
	case Strings:
		v.Items = []*Value{unknown(at, String)}
	default:
	}
	return v
}

// convert gives v the type t, which is the type of spec or of a part of it.
// As in Terraform, strings convert to and from numbers and bools, since --var gives only strings.
func (d decoder) convert(v *Value, t Type, spec *AttrSpec) *Value {
	if !fits(v, t) {
		subject := spec.Name
		if t != spec.Type {
			subject = "each item of " + subject
		}
		fault := d.faults.Add(spec.Code(InvalidValue), v.Range, "%s must be %s, not %s", subject, t, describe(v))
		if t == Strings && v.shape == stringShape {
			fault.Hintf(`write a list, with one string for each item or argument: ["…", "…"]`)
		}
	} else if !v.Unknown || v.shape == conditionShape {
		for i, item := range v.Items {
			v.Items[i] = d.convert(item, itemType(t), spec)
		}
		return v
	}
	standIn := unknown(v.Range, t)
	standIn.Key = v.Key
	return standIn
}

func itemType(t Type) Type {
	if t == Lists || t == ListMap {
		return Strings
	}
	return String
}

// fits reports whether v can have the type t, leaving its items aside. It reads a number given as a string.
func fits(v *Value, t Type) bool {
	if v.shape == anyShape {
		return true
	}
	switch t {
	case String:
		return v.shape == stringShape || v.shape == numberShape || v.shape == boolShape
	case Bool:
		return v.shape == boolShape || v.shape == stringShape && (v.Unknown || v.text == "true" || v.text == "false")
	case Duration:
		_, err := time.ParseDuration(v.text)
		return v.shape == stringShape && (v.Unknown || err == nil)
	case Int, Number:
		if v.shape != numberShape && v.shape != stringShape {
			return false
		}
		n, err := strconv.ParseFloat(v.text, 64)
		v.number = n
		return v.Unknown || err == nil && math.Abs(n) <= MaxInt && (t == Number || n == math.Trunc(n))
	case Strings, Lists:
		return v.shape == listShape
	case StringMap, ListMap:
		return v.shape == mapShape
	default:
		return v.shape == conditionShape
	}
}

func describe(v *Value) string {
	const quotable = 40
	switch {
	case v.shape == nullShape:
		return "null"
	case v.shape == listShape:
		return "a list"
	case v.shape == mapShape:
		return "a map"
	case v.shape == stringShape && (v.Unknown || len(v.text) > quotable):
		return "this string"
	case v.shape == stringShape:
		return strconv.Quote(v.text)
	case v.shape == boolShape && v.Unknown:
		return "a bool"
	case v.Unknown:
		return "a number"
	case math.Abs(v.number) > MaxInt:
		return "one this large"
	}
	return v.text
}
