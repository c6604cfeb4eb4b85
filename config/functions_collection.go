package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// collectionFunctions are those of Terraform that cty lacks, or defines otherwise.
func collectionFunctions() map[string]function.Function {
	anything := func(name string) function.Parameter {
		return function.Parameter{Name: name, Type: cty.DynamicPseudoType}
	}
	nullable := &function.Parameter{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}
	list := func(of cty.Type) function.Parameter { return function.Parameter{Name: "list", Type: cty.List(of)} }
	return map[string]function.Function{
		"length":   overKnown(length, nil, anything("value")),
		"coalesce": overKnown(coalesce, nullable),
		"lookup":   overKnown(lookup, nullable, anything("map"), stringParams("key")[0]),
		"index":    overKnown(index, nil, list(cty.DynamicPseudoType), anything("value")),
		"one":      overKnown(one, nil, list(cty.DynamicPseudoType)),
		"sum":      overKnown(fold(cty.Zero, stdlib.Add), nil, list(cty.Number)),
		"alltrue":  overKnown(fold(cty.True, stdlib.And), nil, list(cty.Bool)),
		"anytrue":  overKnown(fold(cty.False, stdlib.Or), nil, list(cty.Bool)),
	}
}

// overKnown makes a function whose body sees only wholly known arguments.
func overKnown(body func([]cty.Value) (cty.Value, error), rest *function.Parameter, params ...function.Parameter) function.Function {
	return function.New(&function.Spec{
		Params: params, VarParam: rest, Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !cty.TupleVal(args).IsWhollyKnown() {
				return cty.DynamicVal, nil
			}
			return body(args)
		},
	})
}

func length(args []cty.Value) (cty.Value, error) {
	switch v := args[0]; {
	case v.Type() == cty.String:
		return stdlib.Strlen(v)
	case v.CanIterateElements():
		return cty.NumberIntVal(int64(v.LengthInt())), nil
	}
	return cty.NilVal, errors.New("only a string or a collection has a length")
}

func coalesce(args []cty.Value) (cty.Value, error) {
	return stdlib.Coalesce(slices.DeleteFunc(slices.Clone(args), cty.StringVal("").RawEquals)...)
}

func lookup(args []cty.Value) (cty.Value, error) {
	switch from, key := args[0], args[1].AsString(); {
	case len(args) > 3:
		return cty.NilVal, errors.New("it takes a map, a key and at most one default")
	case from.Type().IsObjectType() && from.Type().HasAttribute(key):
		return from.GetAttr(key), nil
	case from.Type().IsMapType() && from.HasIndex(args[1]).True():
		return from.Index(args[1]), nil
	case !from.Type().IsObjectType() && !from.Type().IsMapType():
		return cty.NilVal, function.NewArgErrorf(0, "a map is required")
	case len(args) == 3:
		return args[2], nil
	default:
		return cty.NilVal, fmt.Errorf("there is no key %q, and no default", key)
	}
}

func index(args []cty.Value) (cty.Value, error) {
	wanted, err := convert.Convert(args[1], args[0].Type().ElementType())
	if i := slices.IndexFunc(args[0].AsValueSlice(), wanted.RawEquals); err == nil && i >= 0 {
		return cty.NumberIntVal(int64(i)), nil
	}
	return cty.NilVal, errors.New("the list does not hold the value")
}

func one(args []cty.Value) (cty.Value, error) {
	switch elements := args[0].AsValueSlice(); len(elements) {
	case 0:
		return cty.NullVal(args[0].Type().ElementType()), nil
	case 1:
		return elements[0], nil
	}
	return cty.NilVal, errors.New("the list has more than one element")
}

func fold(start cty.Value, step func(a, b cty.Value) (cty.Value, error)) func([]cty.Value) (cty.Value, error) {
	return func(args []cty.Value) (result cty.Value, err error) {
		result = start
		for _, element := range args[0].AsValueSlice() {
			result, err = step(result, element)
			if err != nil {
				break
			}
		}
		return result, err
	}
}
