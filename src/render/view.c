#include "render/view.h"

static OcclusionMethod method_for(const SceneKeys *keys, ViewKind kind)
{
    if (!keys->sun || keys->occlusion.method == OCCLUSION_NONE ||
        (kind != VIEW_CAMERA && !keys->atmosphere)) {
        return OCCLUSION_NONE;
    }
    return kind == VIEW_REFLECTION ? OCCLUSION_TRACED : keys->occlusion.method;
}

bool view_open(View *view, const Stage *stage, ViewKind kind, const Camera *camera, Error *error)
{
    const Scene *scene = stage->scene;
    const OcclusionKeys *keys = &scene->keys.occlusion;
    const unsigned roles = kind == VIEW_CAPTURE ? ROLE_CAPTURED : ROLE_ANY;
    *view = (View){
        .stage = stage,
        .kind = kind,
        .camera = kind == VIEW_REFLECTION ? camera_all_round(camera->eye) : *camera,
        .roles = roles,
        .occlusion = {method_for(&scene->keys, kind), &view->cascades, keys->steps, &stage->casters,
                      roles | ROLE_CASTER},
    };
    if (!scene->keys.sun) {
        return true;
    }
    cascades_place(&view->cascades, scene, &stage->world, camera, kind == VIEW_CAPTURE);
    const double cover = cascades_cover(&view->cascades);
    view->sky_depth_m =
        isnan(keys->sky_depth_m) ? max2(cover - 1.0, 0.5 * cover) : keys->sky_depth_m;
    const OcclusionMethod method = view->occlusion.method;
    const bool needs_maps =
        view_has_shadow_map(view) || method == OCCLUSION_EXACT || method == OCCLUSION_MARCHED;
    return !needs_maps || cascades_cast(&view->cascades, scene, &stage->world, error);
}

void view_close(View *view)
{
    cascades_release(&view->cascades);
}
