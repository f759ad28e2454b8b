#include "atmosphere/physical_model.h"

/* Rounding in a camera's matrices can sink an eye that stands on the ground by this much. */
#define GROUND_SLACK_M 1e-6

static Vec3 from_centre(const Physical *physical, Vec3 point)
{
    return (Vec3){point.x, point.y + physical->radius_m, point.z};
}

/* r − R = (r² − R²)/(r + R), which keeps the digits of a point near the origin. */
double physical_altitude(const Physical *physical, Vec3 point)
{
    if (physical->is_flat) {
        return point.y;
    }
    const double radius = physical->radius_m;
    return (vec3_dot(point, point) + 2.0 * radius * point.y) /
           (vec3_length(from_centre(physical, point)) + radius);
}

Vec3 physical_up(const Physical *physical, Vec3 point)
{
    return physical->is_flat ? (Vec3){0.0, 1.0, 0.0} : vec3_normalize(from_centre(physical, point));
}

bool physical_check_eye(const Physical *physical, Vec3 eye, Error *error)
{
    const double altitude = physical_altitude(physical, eye);
    if (physical->has_ground && altitude < -GROUND_SLACK_M) {
        return error_set(error, "is %.6g m under the atmosphere's ground; raise it%s", -altitude,
                         physical->is_flat ? ", or set atmosphere.ground to false" : "");
    }
    return true;
}

static double rise_of(const Physical *physical, Vec3 point, Vec3 dir)
{
    return physical->is_flat ? dir.y : vec3_dot(from_centre(physical, point), dir);
}

/* Where the ray's line is below `level`, from a point at `altitude`. */
static bool span_below(const Physical *physical, Ray ray, double altitude, double level,
                       double *enter, double *leave)
{
    const double radius = physical->radius_m;
    const double rise = rise_of(physical, ray.origin, ray.dir);
    if (physical->is_flat) {
        const double t = rise == 0.0 ? INFINITY : (level - altitude) / rise;
        *enter = rise < 0.0 ? t : -INFINITY;
        *leave = rise < 0.0 ? INFINITY : t;
        return rise != 0.0 || altitude < level;
    }
    if (altitude > radius + level) {
        return ray_sphere(ray, (Vec3){0.0, -radius, 0.0}, radius + level, enter, leave);
    }
    const double excess = (altitude - level) * (2.0 * radius + altitude + level);
    const double squared = rise * rise - excess;
    if (squared <= 0.0) {
        return false;
    }
    const double far = -rise - copysign(sqrt(squared), rise);
    *enter = min2(far, excess / far);
    *leave = max2(far, excess / far);
    return true;
}

double physical_ground_distance(const Physical *physical, Ray ray)
{
    double enter;
    double leave;
    if (!physical->has_ground || rise_of(physical, ray.origin, ray.dir) >= 0.0 ||
        !span_below(physical, ray, max2(physical_altitude(physical, ray.origin), 0.0), 0.0, &enter,
                    &leave)) {
        return INFINITY;
    }
    return max2(enter, 0.0);
}

static Course course_from(const Physical *physical, Ray ray, double altitude)
{
    const Vec3 sun = physical->setup.sun_direction;
    return (Course){
        .altitude_m = physical->has_ground ? max2(altitude, 0.0) : altitude,
        .rise = rise_of(physical, ray.origin, ray.dir),
        .sun_rise = rise_of(physical, ray.origin, sun),
        .sun_cosine = clamp(vec3_dot(ray.dir, sun), -1.0, 1.0),
    };
}

static Course course_at(const Physical *physical, Ray ray, double altitude, double length_m)
{
    double enter = 0.0;
    double leave = INFINITY;
    const bool stays_below = altitude + length_m < physical->top_m;
    if (!(stays_below || span_below(physical, ray, altitude, physical->top_m, &enter, &leave)) ||
        !(min2(leave, length_m) > max2(enter, 0.0)) || enter > ENDLESS) {
        return (Course){.altitude_m = physical->top_m};
    }
    const double start = max2(enter, 0.0);
    if (start > 0.0) {
        ray.origin = ray_at(ray, start);
        altitude = physical->top_m;
    }
    Course course = course_from(physical, ray, altitude);
    course.start_m = start;
    course.length_m = min2(min2(leave, length_m) - start, ENDLESS);
    return course;
}

Course physical_course(const Physical *physical, Ray ray, double length_m)
{
    return course_at(physical, ray, physical_altitude(physical, ray.origin), length_m);
}

void physical_courses(const Physical *physical, const Ray *rays, const double *lengths, int count,
                      Course *courses)
{
    double altitude = 0.0;
    for (int i = 0; i < count; i++) {
        if (i == 0 || !vec3_is_zero(vec3_sub(rays[i].origin, rays[i - 1].origin))) {
            altitude = physical_altitude(physical, rays[i].origin);
        }
        courses[i] = course_at(physical, rays[i], altitude, lengths[i]);
    }
}

/* The shadow is the half of a cylinder that lies behind the planet. The squared distance from its
 * axis, less R², is a·t² + 2b·t + c. */
bool physical_course_night(const Physical *physical, const Course *course, double level_m,
                           double *start, double *end)
{
    const double s = course->sun_rise;
    const double cosine = course->sun_cosine;
    *start = -INFINITY;
    *end = INFINITY;
    if (physical->is_flat) {
        return physical->has_ground && s < 0.0;
    }
    if (cosine > 0.0) {
        *end = -s / cosine;
    } else if (cosine < 0.0) {
        *start = -s / cosine;
    } else if (s >= 0.0) {
        return false;
    }
    const double a = 1.0 - cosine * cosine;
    const double b = course->rise - s * cosine;
    const double c =
        (course->altitude_m - level_m) * (2.0 * physical->radius_m + course->altitude_m + level_m) -
        s * s;
    if (a < 1e-15) {
        return c < 0.0;
    }
    if (b * b <= a * c) {
        return false;
    }
    const double q = -b - copysign(sqrt(b * b - a * c), b);
    *start = max2(*start, min2(q / a, c / q));
    *end = min2(*end, max2(q / a, c / q));
    return *start < *end;
}

bool physical_night(const Physical *physical, Ray ray, double *start, double *end)
{
    const Course course = course_from(physical, ray, physical_altitude(physical, ray.origin));
    const bool has_night = physical_course_night(physical, &course, 0.0, start, end);
    *start = max2(*start, 0.0);
    return has_night && *start < *end;
}
