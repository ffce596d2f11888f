#include "events/formula.h"

#include "base/error.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

enum { DEEPEST = 64, LONGEST_EVENT = 255, LARGEST_EXPONENT = 400 };

struct parser {
    const char *at;
    const char *expected; /* set by the first mistake, which `at` then points to */
    int depth;
    instr_formula_lookup lookup;
    void *user;
    double seconds;
};

static double sum(struct parser *parser);

static double mistake(struct parser *parser, const char *expected)
{
    if (!parser->expected)
        parser->expected = expected;
    return NAN;
}

static bool accept(struct parser *parser, const char *token)
{
    if (parser->expected)
        return false;
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    if (strncasecmp(parser->at, token, strlen(token)) != 0)
        return false;
    parser->at += strlen(token);
    return true;
}

static bool at_digit(const struct parser *parser)
{
    return *parser->at >= '0' && *parser->at <= '9';
}

/* Appends digits to `value` and returns how many there were. */
static int digits(struct parser *parser, double *value)
{
    int count = 0;
    for (; at_digit(parser); count++)
        *value = *value * 10 + (*parser->at++ - '0');
    return count;
}

static double times_power_of_ten(double value, double exponent)
{
    double power = 1;
    for (int i = 0; i < fabs(exponent) && i < LARGEST_EXPONENT; i++)
        power *= 10;
    return exponent < 0 ? value / power : value * power;
}

/* Not strtod, which follows the application's locale. */
static double number(struct parser *parser)
{
    double value = 0, exponent = 0;
    int decimals = 0;
    digits(parser, &value);
    if (*parser->at == '.') {
        parser->at++;
        decimals = digits(parser, &value);
    }
    if (*parser->at == 'e' || *parser->at == 'E') {
        bool negative = *++parser->at == '-';
        parser->at += negative || *parser->at == '+';
        if (!digits(parser, &exponent))
            return mistake(parser, "an exponent");
        exponent = negative ? -exponent : exponent;
    }
    return times_power_of_ten(value, exponent - decimals);
}

static double event(struct parser *parser)
{
    char name[LONGEST_EVENT + 1];
    size_t length = strcspn(parser->at, "{}");
    if (length == 0 || length > LONGEST_EVENT || parser->at[length] != '}')
        return mistake(parser, "an event's name and '}'");
    memcpy(name, parser->at, length);
    name[length] = '\0';
    parser->at += length + 1;
    return parser->lookup(name, parser->user);
}

static double factor(struct parser *parser)
{
    double sign = accept(parser, "-") ? -1 : 1;
    if (accept(parser, "{"))
        return sign * event(parser);
    if (accept(parser, "time"))
        return sign * parser->seconds;
    if (at_digit(parser) || (*parser->at == '.' && isdigit((unsigned char)parser->at[1])))
        return sign * number(parser);
    if (!accept(parser, "("))
        return mistake(parser, "a number, {EVENT}, time or '('");
    if (++parser->depth > DEEPEST)
        return mistake(parser, "fewer nested parentheses");
    double value = sum(parser);
    parser->depth--;
    return accept(parser, ")") ? sign * value : mistake(parser, "')'");
}

static double product(struct parser *parser)
{
    for (double value = factor(parser);;) {
        if (accept(parser, "*")) {
            value *= factor(parser);
        } else if (accept(parser, "/")) {
            double divisor = factor(parser);
            value = divisor != 0 ? value / divisor : NAN;
        } else {
            return value;
        }
    }
}

static double sum(struct parser *parser)
{
    for (double value = product(parser);;) {
        if (accept(parser, "+"))
            value += product(parser);
        else if (accept(parser, "-"))
            value -= product(parser);
        else
            return value;
    }
}

int instr_formula_evaluate(const char *formula, instr_formula_lookup lookup, void *user,
                           double seconds, double *result)
{
    struct parser parser = {.at = formula, .lookup = lookup, .user = user, .seconds = seconds};
    double value = sum(&parser);
    if (*parser.at)
        mistake(&parser, "+, -, * or /");
    *result = !parser.expected && isfinite(value) ? value : NAN;
    if (parser.expected && *parser.at)
        return instr_fail(INSTR_EINVAL, "the formula needs %s at '%.40s'", parser.expected,
                          parser.at);
    if (parser.expected)
        return instr_fail(INSTR_EINVAL, "the formula needs %s at its end", parser.expected);
    return 0;
}

bool instr_formula_uses(const char *formula, const char *event)
{
    size_t length = strlen(event);
    for (const char *brace = strchr(formula, '{'); brace; brace = strchr(brace + 1, '{'))
        if (strncmp(brace + 1, event, length) == 0 && brace[1 + length] == '}')
            return true;
    return false;
}
