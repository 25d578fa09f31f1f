"""A folder per family: what it needs of a network, how it runs, its rules and its templates."""

from nnsim.families.associative import templates as associative_templates
from nnsim.families.associative.family import AUTO_ASSOCIATIVE, HOPFIELD
from nnsim.families.bidirectional import templates as bidirectional_templates
from nnsim.families.bidirectional.family import BAM
from nnsim.families.cascade import templates as cascade_templates
from nnsim.families.cascade.family import WINDOWED
from nnsim.families.competitive import templates as competitive_templates
from nnsim.families.competitive.family import COUNTERPROPAGATION, MAP, VECTOR_QUANTISER
from nnsim.families.context import templates as context_templates
from nnsim.families.context.family import CONTEXT
from nnsim.families.feedforward import templates as feedforward_templates
from nnsim.families.radial import templates as radial_templates
from nnsim.families.recurrent import templates as recurrent_templates
from nnsim.families.recurrent.family import RECURRENT
from nnsim.families.resonance import family as resonance
from nnsim.families.resonance import templates as resonance_templates
from nnsim.families.time_delay import templates as time_delay_templates
from nnsim.network.family import FAMILIES

FAMILIES += [CONTEXT, RECURRENT, HOPFIELD, AUTO_ASSOCIATIVE, MAP, COUNTERPROPAGATION, VECTOR_QUANTISER]
FAMILIES += [BAM, WINDOWED, *resonance.FAMILIES]
TEMPLATES = {
    **feedforward_templates.TEMPLATES,
    **associative_templates.TEMPLATES,
    **bidirectional_templates.TEMPLATES,
    **time_delay_templates.TEMPLATES,
    **context_templates.TEMPLATES,
    **recurrent_templates.TEMPLATES,
    **competitive_templates.TEMPLATES,
    **resonance_templates.TEMPLATES,
    **radial_templates.TEMPLATES,
    **cascade_templates.TEMPLATES,
}
