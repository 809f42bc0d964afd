"""This module lists the functions, by sqlglot's names, whose translation gives Spark's answers. Any other is refused.

Translating a function is not enough: `kurtosis`, `months_between` and others run in DuckDB and give other numbers.
"""

_NAMES = """
    Abs Acos Acosh AddMonths And Anonymous AnyValue ApproxDistinct ApproxQuantile ArgMax ArgMin Array ArrayAgg
    ArrayAppend ArrayCompact ArrayContains ArrayDistinct ArrayExcept ArrayFilter ArrayInsert ArrayIntersect ArrayMax
    ArrayMin ArrayPosition ArrayPrepend ArrayRemove ArraySize ArraySlice ArraySort ArrayToString ArrayUniqueAgg Ascii
    Asin Asinh Atan Atan2 Atanh Avg BitLength BitwiseAndAgg BitwiseCount BitwiseOrAgg BitwiseXorAgg Cardinality Case
    Cast Cbrt Ceil Chr Coalesce Concat ConcatWs Contains Corr Cos Cosh Cot Count CountIf CovarPop CovarSamp CumeDist
    DateDiff DateFromParts DateTrunc Day DayOfMonth DayOfWeek DayOfYear Decode DecodeCase Degrees DenseRank Encode
    EndsWith EqualNull Exists Exp Explode Extract Factorial First FirstValue Flatten Floor Format FromBase64
    GenerateSeries Greatest GroupConcat Grouping GroupingId Hex Hour If Initcap IsNan JSONExtract JSONExtractScalar
    JSONFormat JSONKeys Lag Last LastDay LastValue Lead Least Left Length Levenshtein Ln Log LogicalAnd LogicalOr Lower
    MD5 Map MapFromEntries MapKeys MapValues Max Median Min Minute Mode Month NthValue Ntile Nullif Nvl2 Or Overlay Pad
    ParseJSON PercentRank PercentileCont PercentileDisc Pi Posexplode Pow Quantile Quarter Radians Rand Rank Reduce
    RegexpCount RegexpExtract RegexpExtractAll RegexpInstr RegexpLike RegexpReplace RegexpSplit RegrAvgx RegrAvgy
    RegrCount RegrIntercept RegrR2 RegrSlope RegrSxx RegrSxy RegrSyy Repeat Replace Reverse Right Round RowNumber SHA
    SHA2 SafeAdd SafeDivide SafeMultiply SafeSubtract Second Sign Sin Sinh SortArray Space SplitPart Sqrt StartsWith
    Stddev StddevPop StddevSamp StrPosition StrToDate StrToTime StrToUnix Struct Substring Sum Tan Tanh TimeStrToTime
    TimeToStr TimestampAdd TimestampDiff TimestampFromParts TimestampTrunc ToBase64 ToBinary Transform Translate Trim
    TryCast TsOrDsAdd TsOrDsToDate Unhex UnixDate UnixMicros UnixMillis UnixSeconds UnixToStr Upper Uuid VarMap Variance
    VariancePop WeekOfYear Year
"""
FUNCTIONS = frozenset(_NAMES.split())
